-- Written by c50compile VERSION in the dialect postgres. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts default: good, bad
-- Reads: debt (number), income (number)
SELECT t.*,
  CASE
    WHEN sums.sum_total < 1 THEN 'good'  -- The total at which the class changes, in units of 1e-4.
    ELSE 'bad'
  END AS prediction,
  1 - logistic.linked_sum AS p_good,
  logistic.linked_sum AS p_bad
FROM "data" AS t
CROSS JOIN LATERAL (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  NULLIF(t.debt::float8, 'NaN') AS debt,
  NULLIF(t.income::float8, 'NaN') AS income
) AS x
CROSS JOIN LATERAL (SELECT  -- What each tree adds, in units of 1e-4: whole numbers add up exactly in any order.
  CASE
    WHEN x.income <= 30000 THEN 8125
    ELSE -4375
  END AS tree_1,
  CASE
    WHEN x.debt > 12000 THEN CASE
      WHEN x.income > 52000 THEN 625
      ELSE 6875
    END
    ELSE -2500
  END AS tree_2
) AS members
CROSS JOIN LATERAL (SELECT  -- The start, plus the trees.
  -25000 + members.tree_1 + members.tree_2 AS sum_total
) AS sums
CROSS JOIN LATERAL (SELECT  -- The link, from log-odds to a probability.
  1 / (1 + EXP(-(sums.sum_total / 10000::float8))) AS linked_sum
) AS logistic
