-- Written by c50compile VERSION in the dialect duckdb. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts species: Adelie, Chinstrap, Gentoo
-- Reads: island (category), bill_length_mm (number), flipper_length_mm (number), sex (category)
WITH leaves (leaf, prediction, "p_Adelie", "p_Chinstrap", "p_Gentoo") AS (VALUES
  ('leaf_1', 'Adelie',    0.986048299e0, 0.008505462e0, 0.005446239e0),  -- 139.8 rows
  ('leaf_2', 'Chinstrap', 0.090288780,   0.835625598,   0.074085622),  -- 4 rows
  ('leaf_3', 'Adelie',    0.928042251,   0.024583548,   0.047374202),  -- 7 rows
  ('leaf_4', 'Adelie',    0.675444547,   0.036821779,   0.287733674),  -- 4.4 rows
  ('leaf_5', 'Chinstrap', 0.024031000,   0.969961246,   0.006007753),  -- 59 rows
  ('leaf_6', 'Gentoo',    0.003581381,   0.001602201,   0.994816418),  -- 122.4 rows
  ('leaf_7', 'Adelie',    0.820404990,   0.063606630,   0.115988380),  -- 2.1 rows
  ('leaf_8', 'Chinstrap', 0.113452849,   0.829051405,   0.057495746)  -- 5.3 rows
),
inputs AS (SELECT t.*,  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  t.island::TEXT COLLATE "binary" AS c50_island,
  NULLIF(IF(typeof(t.bill_length_mm) = 'VARCHAR', NULLIF(t.bill_length_mm::TEXT, '')::DOUBLE, t.bill_length_mm::DOUBLE), 'NaN') AS c50_bill_length_mm,
  NULLIF(IF(typeof(t.flipper_length_mm) = 'VARCHAR', NULLIF(t.flipper_length_mm::TEXT, '')::DOUBLE, t.flipper_length_mm::DOUBLE),
      'NaN') AS c50_flipper_length_mm,
  t.sex::TEXT COLLATE "binary" AS c50_sex
  FROM "data" AS t
  JOIN (SELECT 1 AS "prediction", 1 AS "p_Adelie", 1 AS "p_Chinstrap", 1 AS "p_Gentoo", 1 AS "reason") ON "prediction" + "p_Adelie" + "p_Chinstrap"
      + "p_Gentoo" + "reason" > 0  -- An error, if the table already has a column of an output's name.
)
SELECT t.* EXCLUDE (c50_island, c50_bill_length_mm, c50_flipper_length_mm, c50_sex),
  leaves.prediction,
  leaves."p_Adelie",
  leaves."p_Chinstrap",
  leaves."p_Gentoo",
  leaves.leaf AS reason
FROM inputs AS t
LEFT JOIN leaves ON leaves.leaf = CASE  -- A missing value fails every comparison.
  WHEN c50_flipper_length_mm > 206 THEN CASE
    WHEN c50_island IN ('Dream', 'Torgersen') THEN CASE
      WHEN c50_bill_length_mm <= 46.55 THEN 'leaf_7'
      ELSE 'leaf_8'
    END
    ELSE 'leaf_6'
  END
  WHEN c50_bill_length_mm > 43.35 THEN CASE
    WHEN c50_island IN ('Biscoe', 'Torgersen') THEN 'leaf_4'
    ELSE 'leaf_5'
  END
  WHEN c50_bill_length_mm > 42.35 THEN CASE
    WHEN c50_sex = 'female' THEN 'leaf_2'
    ELSE 'leaf_3'
  END
  ELSE 'leaf_1'
END
