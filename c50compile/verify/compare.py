from c50compile.verify.answer_key import AnswerKey as Judge

__all__ = ["Judge"]
