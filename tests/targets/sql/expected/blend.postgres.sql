-- Written by c50compile VERSION in the dialect postgres. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts species: Adelie, Chinstrap, Gentoo
-- Reads: island (category), bill_length_mm (number), flipper_length_mm (number)
-- A row that meets a missing value gets NULL from its tree, and is then blended over all the branches.
WITH leaves (leaf, prediction, "p_Adelie", "p_Chinstrap", "p_Gentoo") AS (VALUES
  ('leaf_1',  'Adelie',    0.960515996::float8, 0.034222785::float8, 0.005261219::float8),  -- 150.9 rows
  ('leaf_2',  'Chinstrap', 0.071868649,         0.904133957,         0.023997394),  -- 63.4 rows
  ('split_2', NULL,        NULL,                NULL,                NULL),  -- Blended.
  ('leaf_3',  'Gentoo',    0.003581392,         0.001602197,         0.994816411),  -- 122.4 rows
  ('leaf_4',  'Chinstrap', 0.336515152,         0.620455582,         0.043029266),  -- 7.4 rows
  ('split_3', NULL,        NULL,                NULL,                NULL),  -- Blended.
  ('split_1', NULL,        NULL,                NULL,                NULL)  -- Blended.
)
SELECT t.*,
  COALESCE(leaves.prediction, CASE
    WHEN blend.score_Adelie >= bar.winning_score THEN 'Adelie'
    WHEN blend.score_Chinstrap >= bar.winning_score THEN 'Chinstrap'
    ELSE 'Gentoo'
  END) AS prediction,
  COALESCE(leaves."p_Adelie", smoothed.rows_Adelie / total.blend_total) AS "p_Adelie",
  COALESCE(leaves."p_Chinstrap", smoothed.rows_Chinstrap / total.blend_total) AS "p_Chinstrap",
  COALESCE(leaves."p_Gentoo", smoothed.rows_Gentoo / total.blend_total) AS "p_Gentoo",
  leaves.leaf AS reason
FROM "data" AS t
CROSS JOIN LATERAL (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  t.island::text COLLATE "C" AS island,
  NULLIF(t.bill_length_mm::float8, 'NaN') AS bill_length_mm,
  NULLIF(t.flipper_length_mm::float8, 'NaN') AS flipper_length_mm
) AS x
LEFT JOIN leaves ON leaves.leaf = CASE  -- A missing value fails every comparison.
  WHEN x.flipper_length_mm <= 206 THEN CASE
    WHEN x.bill_length_mm <= 43.35 THEN 'leaf_1'
    WHEN x.bill_length_mm > 43.35 THEN 'leaf_2'
    ELSE 'split_2'
  END
  WHEN x.flipper_length_mm > 206 THEN CASE
    WHEN x.island = 'Biscoe' THEN 'leaf_3'
    WHEN x.island IN ('Dream', 'Torgersen') THEN 'leaf_4'
    ELSE 'split_3'
  END
  ELSE 'split_1'
END
CROSS JOIN LATERAL (SELECT  -- The share of the row that takes each branch: all or none, or for a missing value the share of the training rows.
  CASE
    WHEN x.flipper_length_mm <= 206 THEN 1
    WHEN x.flipper_length_mm IS NULL THEN 0.6228078141825072::float8
    ELSE 0
  END AS branch_1,
  CASE
    WHEN x.flipper_length_mm > 206 THEN 1
    WHEN x.flipper_length_mm IS NULL THEN 0.3771921858174928::float8
    ELSE 0
  END AS branch_2,
  CASE
    WHEN x.bill_length_mm <= 43.35 THEN 1
    WHEN x.bill_length_mm IS NULL THEN 0.7042259133340154::float8
    ELSE 0
  END AS branch_3,
  CASE
    WHEN x.bill_length_mm > 43.35 THEN 1
    WHEN x.bill_length_mm IS NULL THEN 0.29577408666598454::float8
    ELSE 0
  END AS branch_4,
  CASE
    WHEN x.island = 'Biscoe' THEN 1
    WHEN (x.island NOT IN ('Biscoe', 'Dream', 'Torgersen') OR x.island IS NULL) THEN 0.943144880331032::float8
    ELSE 0
  END AS branch_5,
  CASE
    WHEN x.island IN ('Dream', 'Torgersen') THEN 1
    WHEN (x.island NOT IN ('Biscoe', 'Dream', 'Torgersen') OR x.island IS NULL) THEN 0.056855119668967925::float8
    ELSE 0
  END AS branch_6
) AS shares
CROSS JOIN LATERAL (SELECT  -- Each leaf's weight: the product of the shares on the way to it.
  (shares.branch_1 * shares.branch_3)::float8 AS leaf_1,
  (shares.branch_1 * shares.branch_4)::float8 AS leaf_2,
  (shares.branch_2 * shares.branch_5)::float8 AS leaf_3,
  (shares.branch_2 * shares.branch_6)::float8 AS leaf_4
) AS c50_reached
CROSS JOIN LATERAL COALESCE(c50_reached) AS reached (  -- Works these out once for a row, and not at each use.
  leaf_1 float8, leaf_2 float8, leaf_3 float8, leaf_4 float8
)
CROSS JOIN LATERAL (SELECT  -- Each leaf's share of a class, or its number, and its training rows, summed by the leaves' weights.
  reached.leaf_1 * 0.9639535815247642 + reached.leaf_2 * 0.06602989312342016 + reached.leaf_4 * 0.3222351599999458 AS score_Adelie,
  reached.leaf_1 * 0.03313944614322033 + reached.leaf_2 * 0.9152824072306047 + reached.leaf_4 * 0.6777648400000542 AS score_Chinstrap,
  reached.leaf_1 * 0.002906972332015601 + reached.leaf_2 * 0.018687699645975078 + reached.leaf_3 * 1 AS score_Gentoo,
  reached.leaf_1 * 150.87759699999998 + reached.leaf_2 * 63.36842 + reached.leaf_3 * 122.377 + reached.leaf_4 * 7.377190000000001 AS training_rows
) AS blend
CROSS JOIN LATERAL (SELECT  -- The best, less the 7.3e-10 within which classes tie. The first listed below that reaches it wins.
  GREATEST(blend.score_Adelie, blend.score_Chinstrap, blend.score_Gentoo) - 7.3e-10 AS winning_score
) AS bar
CROSS JOIN LATERAL (SELECT  -- Each class's rows in the blend, plus its share of one more row as in all the training data.
  blend.training_rows * blend.score_Adelie + 0.4418613620194712 AS rows_Adelie,
  blend.training_rows * blend.score_Chinstrap + 0.19767429965529063 AS rows_Chinstrap,
  blend.training_rows * blend.score_Gentoo + 0.3604643383252383 AS rows_Gentoo
) AS smoothed
CROSS JOIN LATERAL (SELECT  -- The probabilities are the classes' shares of this.
  1::float8 * (smoothed.rows_Adelie + smoothed.rows_Chinstrap + smoothed.rows_Gentoo) AS blend_total
) AS total
