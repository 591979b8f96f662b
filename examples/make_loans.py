"""Writes made-up loans, of which about one in twenty goes bad. No row describes a real person.

python make_loans.py SEED [POORER] > loans.csv
"""

import csv
import sys

import numpy as np


def loans(count, seed=0, *, poorer=0.0, riskier=0.0, missing=0.05):
    """`poorer` lowers the logarithm of incomes, and `riskier` raises the log-odds of the same people."""
    random = np.random.RandomState(seed)
    income = np.exp(random.normal(10.7 - poorer, 0.5, count)).round(-2)
    debt = np.exp(random.normal(9.1, 0.7, count)).round(-1)
    months = random.randint(0, 120, count)
    home = random.choice(["own", "rent", "family"], count, p=[0.5, 0.4, 0.1])
    risk = 1.2 * (np.log(debt) - 9.1) - 2.6 * (np.log(income) - 10.7) + (home == "rent") - months / 200
    is_bad = random.random_sample(count) < 1 / (1 + np.exp(4.1 - riskier - risk))
    return {
        "income": np.where(random.random_sample(count) < missing, np.nan, income),
        "debt": debt,
        "months": months,
        "home": home,
        "default": np.where(is_bad, "bad", "good"),
    }


if __name__ == "__main__":
    columns = loans(8000, int(sys.argv[1]), poorer=float(sys.argv[2]) if sys.argv[2:] else 0.0)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        writer.writerow(
            cell if isinstance(cell, str) else "" if np.isnan(cell) else int(cell) for cell in row
        )
