"""Writes made-up loan applications. No row describes a real person.

python make_data.py SEED > applications.csv
"""

import csv
import math
import random
import sys

ROWS = 1500
PURPOSE_RISK = {"car": 0.0, "education": -0.3, "home": -0.5, "business": 1.6}


def application(rng: random.Random) -> list[object]:
    income = round(rng.lognormvariate(10.7, 0.45), -2)
    debt_ratio = round(rng.betavariate(2.5, 6), 2)
    history_months = int(rng.expovariate(1 / 60))
    late_payments = int(rng.expovariate(1.0))
    purpose = rng.choice(list(PURPOSE_RISK))
    risk = 12 * (debt_ratio - 0.5) + 1.5 * late_payments + PURPOSE_RISK[purpose] + 2 * (income < 30_000) - 1
    decision = "decline" if rng.random() < 1 / (1 + math.exp(-2 * risk)) else "approve"
    stated_income = None if rng.random() < 0.08 else int(income)
    return [stated_income, debt_ratio, history_months, late_payments, purpose, decision]


if __name__ == "__main__":
    rng = random.Random(int(sys.argv[1]))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["income", "debt_ratio", "history_months", "late_payments", "purpose", "decision"])
    writer.writerows(application(rng) for _ in range(ROWS))
