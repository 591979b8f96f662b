-- Written by c50compile VERSION in the dialect postgres. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts default: bad, good
-- Reads: debt (number), income (number), history_months (number)
WITH leaves (leaf, prediction, p_bad, p_good, bad_band) AS (VALUES
  ('leaf_1', 'good', 0.12::float8, 0.88::float8, 'from 0.08, under 0.2'),  -- 500 rows
  ('leaf_2', 'good', 0.475000000,  0.525000000,  'from 0.2'),  -- 400 rows
  ('leaf_3', 'good', 0.010000000,  0.990000000,  'under 0.08')  -- 1,000 rows
),
decisions (rule_id, decision) AS (VALUES
  ('thin_file', 'refer'),
  ('rule_2',    'decline'),
  ('rule_3',    'decline'),
  ('rule_4',    'refer'),
  ('default',   'approve')
)
SELECT t.*,
  leaves.prediction,
  leaves.p_bad,
  leaves.p_good,
  leaves.leaf AS reason,
  decisions.decision,
  decisions.rule_id AS decision_reason
FROM "data" AS t
CROSS JOIN LATERAL (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  NULLIF(t.debt::float8, 'NaN') AS debt,
  NULLIF(t.income::float8, 'NaN') AS income,
  NULLIF(t.history_months::float8, 'NaN') AS history_months
) AS x
CROSS JOIN LATERAL (SELECT  -- Inputs made from others. A missing operand or a zero divisor gives a missing value.
  NULLIF(x.debt / NULLIF(x.income, 0), 'NaN') AS debt_ratio
) AS derived
LEFT JOIN leaves ON leaves.leaf = CASE  -- A missing value fails every comparison.
  WHEN x.income <= 30000 THEN CASE
    WHEN derived.debt_ratio > 0.2 THEN 'leaf_2'
    ELSE 'leaf_1'
  END
  ELSE 'leaf_3'
END
LEFT JOIN decisions ON decisions.rule_id = CASE
  WHEN x.history_months < 6 THEN 'thin_file'
  WHEN derived.debt_ratio > 0.45 THEN 'rule_2'
  WHEN leaves.bad_band = 'from 0.2' THEN 'rule_3'
  WHEN leaves.bad_band IN ('from 0.08, under 0.2', 'from 0.2') THEN 'rule_4'
  ELSE 'default'
END
