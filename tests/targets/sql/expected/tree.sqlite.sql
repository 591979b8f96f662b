-- Written by c50compile VERSION in the dialect sqlite. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts species: Adelie, Chinstrap, Gentoo
-- Reads: island (category), bill_length_mm (number), flipper_length_mm (number), sex (category)
-- A column can hold any type, and only a number is < ''. json_extract serves to stop the query with a message.
WITH missing_words (word) AS (VALUES (''), ('#n/a'), ('#na'), ('#null!'), ('(null)'), ('-'), ('--'), ('.'), ('<na>'), ('?'), ('\n'), ('missing'), ('n.a.'),
    ('n/a'), ('na'), ('nan'), ('nat'), ('nil'), ('none'), ('null'), ('–'), ('—')),
unscored AS (SELECT t.*
  FROM "data" AS t
  JOIN (SELECT 1 AS `prediction`, 1 AS `p_Adelie`, 1 AS `p_Chinstrap`, 1 AS `p_Gentoo`, 1 AS `reason`) ON `prediction` + `p_Adelie` + `p_Chinstrap`
      + `p_Gentoo` + `reason` > 0  -- An error, if the table already has a column of an output's name.
),
leaves (leaf, "prediction", "p_Adelie", "p_Chinstrap", "p_Gentoo") AS MATERIALIZED (SELECT v.* FROM (VALUES
  ('leaf_1', 'Adelie',    0.986048299, 0.008505462, 0.005446239),  -- 139.8 rows
  ('leaf_2', 'Chinstrap', 0.090288780, 0.835625598, 0.074085622),  -- 4 rows
  ('leaf_3', 'Adelie',    0.928042251, 0.024583548, 0.047374202),  -- 7 rows
  ('leaf_4', 'Adelie',    0.675444547, 0.036821779, 0.287733674),  -- 4.4 rows
  ('leaf_5', 'Chinstrap', 0.024031000, 0.969961246, 0.006007753),  -- 59 rows
  ('leaf_6', 'Gentoo',    0.003581381, 0.001602201, 0.994816418),  -- 122.4 rows
  ('leaf_7', 'Adelie',    0.820404990, 0.063606630, 0.115988380),  -- 2.1 rows
  ('leaf_8', 'Chinstrap', 0.113452849, 0.829051405, 0.057495746)  -- 5.3 rows
) AS v, json_each('[0]'), json_each('[0]')  -- These add nothing, but make SQLite expect enough lines to index them.
)
SELECT t.*,
  leaves."prediction",
  leaves."p_Adelie",
  leaves."p_Chinstrap",
  leaves."p_Gentoo",
  leaves.leaf AS "reason"
FROM unscored AS t
LEFT JOIN leaves ON leaves.leaf = (
  WITH inputs AS (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
    t."island" COLLATE BINARY AS "island",
    CASE
      WHEN +t."bill_length_mm" < '' THEN t."bill_length_mm"
      WHEN CAST(t."bill_length_mm" AS NUMERIC) = t."bill_length_mm" THEN CAST(t."bill_length_mm" AS REAL)
      WHEN lower(trim(t."bill_length_mm")) NOT IN missing_words THEN json_extract('0', 'bill_length_mm is not a number')
    END AS "bill_length_mm",
    CASE
      WHEN +t."flipper_length_mm" < '' THEN t."flipper_length_mm"
      WHEN CAST(t."flipper_length_mm" AS NUMERIC) = t."flipper_length_mm" THEN CAST(t."flipper_length_mm" AS REAL)
      WHEN lower(trim(t."flipper_length_mm")) NOT IN missing_words THEN json_extract('0', 'flipper_length_mm is not a number')
    END AS "flipper_length_mm",
    t."sex" COLLATE BINARY AS "sex"
    FROM (SELECT 1)  -- Lets each be converted only where it is tested.
  )
  SELECT CASE  -- A missing value fails every comparison.
    WHEN x."flipper_length_mm" > 206 THEN CASE
      WHEN x."island" IN ('Dream', 'Torgersen') THEN CASE
        WHEN x."bill_length_mm" <= 46.55 THEN 'leaf_7'
        ELSE 'leaf_8'
      END
      ELSE 'leaf_6'
    END
    WHEN x."bill_length_mm" > 43.35 THEN CASE
      WHEN x."island" IN ('Biscoe', 'Torgersen') THEN 'leaf_4'
      ELSE 'leaf_5'
    END
    WHEN x."bill_length_mm" > 42.35 THEN CASE
      WHEN x."sex" = 'female' THEN 'leaf_2'
      ELSE 'leaf_3'
    END
    ELSE 'leaf_1'
  END
  FROM inputs AS x
)
