-- Written by c50compile VERSION in the dialect postgres. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts species: Adelie, Chinstrap, Gentoo
-- Reads: island (category), bill_length_mm (number), flipper_length_mm (number), sex (category)
WITH leaves (leaf, prediction, "p_Adelie", "p_Chinstrap", "p_Gentoo") AS (VALUES
  ('leaf_1', 'Adelie',    0.986048299::float8, 0.008505462::float8, 0.005446239::float8),  -- 139.8 rows
  ('leaf_2', 'Chinstrap', 0.090288780,         0.835625598,         0.074085622),  -- 4 rows
  ('leaf_3', 'Adelie',    0.928042251,         0.024583548,         0.047374202),  -- 7 rows
  ('leaf_4', 'Adelie',    0.675444547,         0.036821779,         0.287733674),  -- 4.4 rows
  ('leaf_5', 'Chinstrap', 0.024031000,         0.969961246,         0.006007753),  -- 59 rows
  ('leaf_6', 'Gentoo',    0.003581381,         0.001602201,         0.994816418),  -- 122.4 rows
  ('leaf_7', 'Adelie',    0.820404990,         0.063606630,         0.115988380),  -- 2.1 rows
  ('leaf_8', 'Chinstrap', 0.113452849,         0.829051405,         0.057495746)  -- 5.3 rows
)
SELECT t.*,
  leaves.prediction,
  leaves."p_Adelie",
  leaves."p_Chinstrap",
  leaves."p_Gentoo",
  leaves.leaf AS reason
FROM "data" AS t
CROSS JOIN LATERAL (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  t.island::text COLLATE "C" AS island,
  NULLIF(t.bill_length_mm::float8, 'NaN') AS bill_length_mm,
  NULLIF(t.flipper_length_mm::float8, 'NaN') AS flipper_length_mm,
  t.sex::text COLLATE "C" AS sex
) AS x
LEFT JOIN leaves ON leaves.leaf = CASE  -- A missing value fails every comparison.
  WHEN x.flipper_length_mm > 206 THEN CASE
    WHEN x.island IN ('Dream', 'Torgersen') THEN CASE
      WHEN x.bill_length_mm <= 46.55 THEN 'leaf_7'
      ELSE 'leaf_8'
    END
    ELSE 'leaf_6'
  END
  WHEN x.bill_length_mm > 43.35 THEN CASE
    WHEN x.island IN ('Biscoe', 'Torgersen') THEN 'leaf_4'
    ELSE 'leaf_5'
  END
  WHEN x.bill_length_mm > 42.35 THEN CASE
    WHEN x.sex = 'female' THEN 'leaf_2'
    ELSE 'leaf_3'
  END
  ELSE 'leaf_1'
END
