-- Written by c50compile VERSION in the dialect postgres. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts status: bad, good
-- Reads: seniority (number), job (category)
SELECT t.*,
  CASE
    WHEN sums.sum_total < 488 THEN 'bad'  -- The total at which the class changes.
    ELSE 'good'
  END AS prediction,
  sums.sum_total::float8 AS score,
  1 - logistic.linked_sum AS p_bad,
  logistic.linked_sum AS p_good
FROM "data" AS t
CROSS JOIN LATERAL (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  NULLIF(t.seniority::float8, 'NaN') AS seniority,
  t.job::text COLLATE "C" AS job
) AS x
CROSS JOIN LATERAL (SELECT  -- The points for each input.
  CASE
    WHEN x.seniority <= 2 THEN 0
    WHEN x.seniority <= 5 THEN 23
    WHEN x.seniority > 5 THEN 50
    ELSE 23
  END AS points_seniority,
  CASE
    WHEN x.job = 'fixed' THEN 32
    WHEN x.job = 'freelance' THEN 21
    WHEN x.job = 'others' THEN 0
    ELSE 21
  END AS points_job
) AS members
CROSS JOIN LATERAL (SELECT  -- The start, plus the trees.
  450 + members.points_seniority + members.points_job AS sum_total
) AS sums
CROSS JOIN LATERAL (SELECT  -- The link, from log-odds to a probability.
  1 / (1 + EXP(-(sums.sum_total * 0.03465735902799726::float8 - 16.882392411370212))) AS linked_sum  -- From points to log-odds first.
) AS logistic
