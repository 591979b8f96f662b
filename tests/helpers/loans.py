"""Made-up loans, of which about one in twenty goes bad."""

import pandas as pd

import c50compile
from examples import make_loans

POLICY = c50compile.loads("""c50 2
target default: bad, good
event bad
input debt: number
input income: number
input months: integer
derive ratio = debt / income
factor income (code R7)
missing heaviest

decide approve, refer, decline {
  thin_file: months < 6 -> refer
  stretched: ratio > 0.6 -> decline
  risky: probability bad >= 0.2 -> decline
  otherwise approve
}

tree {
  income <= 30000 {
    debt <= 9000 -> good (bad 10, good 90)
    debt > 9000 -> good (bad 30, good 70)
  }
  income > 30000 -> good (bad 10, good 790)
}
""")


def loans(count, seed=0, **population):
    return pd.DataFrame(make_loans.loans(count, seed, **population))
