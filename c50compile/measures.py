"""Measures of information, in bits; and of evidence, in natural logarithms.

A *distribution* is a list of counts or probabilities, one for each class. A *table* has one such list
for each value of an attribute; `contingency` makes it from two columns.

>>> outlook = [[2, 3], [4, 0], [3, 2]]
>>> round(entropy([9, 5]), 3), round(conditional_entropy(outlook), 3), round(gain(outlook), 3)
(0.94, 0.694, 0.247)
"""

from c50compile.learn.measures import (
    chi_square,
    conditional_entropy,
    contingency,
    divergences,
    entropy,
    gain,
    gain_ratio,
    gini,
    gini_gain,
    information_value,
    kl_divergence,
    mutual_information,
    split_information,
    weight_of_evidence,
)

__all__ = [
    "chi_square",
    "conditional_entropy",
    "contingency",
    "divergences",
    "entropy",
    "gain",
    "gain_ratio",
    "gini",
    "gini_gain",
    "information_value",
    "kl_divergence",
    "mutual_information",
    "split_information",
    "weight_of_evidence",
]
