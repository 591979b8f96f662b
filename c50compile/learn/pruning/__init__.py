"""Making any learner's model smaller."""
