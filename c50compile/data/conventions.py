"""How tables spell things. Generated code follows these too, so nothing heavy is imported here."""

import re

# What stands for a missing value among numbers, booleans or dates. Among words it is one more word.
MISSING_WORDS = {
    *("", "?", "-", "--", ".", "–", "—", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing"),
    *("#n/a", "#na", "#null!", "<na>", "(null)", "\\n"),
}
TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), 0.0),
}
EITHER_WAY = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # Thousands, or a fraction.
NAME_SPACING = re.compile(r"[\s_\ufeff]+")

# Where a spreadsheet splits at semicolons or tabs, what follows one would start a cell.
NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|^\s|\s$|^$')
FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
HARMLESS = re.compile(r"\s*[-+]+\s*|\s*[-+](?:[0-9.,]+(?:[eE][-+]?[0-9]+)?|inf)\s*")


def is_missing_word(text: str) -> bool:
    return text.lower() in MISSING_WORDS
