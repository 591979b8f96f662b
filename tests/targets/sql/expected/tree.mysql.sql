-- Written by c50compile VERSION in the dialect mysql. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts species: Adelie, Chinstrap, Gentoo
-- Reads: island (category), bill_length_mm (number), flipper_length_mm (number), sex (category)
-- EXP serves to stop the query: it overflows, and the error quotes the message in it.
WITH leaves (leaf, `prediction`, `p_Adelie`, `p_Chinstrap`, `p_Gentoo`) AS (
  SELECT 'leaf_1', 'Adelie',    0.986048299e0, 0.008505462e0, 0.005446239e0 UNION ALL  -- 139.8 rows
  SELECT 'leaf_2', 'Chinstrap', 0.090288780,   0.835625598,   0.074085622 UNION ALL  -- 4 rows
  SELECT 'leaf_3', 'Adelie',    0.928042251,   0.024583548,   0.047374202 UNION ALL  -- 7 rows
  SELECT 'leaf_4', 'Adelie',    0.675444547,   0.036821779,   0.287733674 UNION ALL  -- 4.4 rows
  SELECT 'leaf_5', 'Chinstrap', 0.024031000,   0.969961246,   0.006007753 UNION ALL  -- 59 rows
  SELECT 'leaf_6', 'Gentoo',    0.003581381,   0.001602201,   0.994816418 UNION ALL  -- 122.4 rows
  SELECT 'leaf_7', 'Adelie',    0.820404990,   0.063606630,   0.115988380 UNION ALL  -- 2.1 rows
  SELECT 'leaf_8', 'Chinstrap', 0.113452849,   0.829051405,   0.057495746  -- 5.3 rows
)
SELECT t.*,
  leaves.`prediction`,
  leaves.`p_Adelie`,
  leaves.`p_Chinstrap`,
  leaves.`p_Gentoo`,
  leaves.leaf AS `reason`
FROM `data` AS t
CROSS JOIN JSON_TABLE(JSON_ARRAY(  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  CONVERT(t.`island` USING utf8mb4),  -- island
  CASE  -- bill_length_mm
    WHEN CHARSET(t.`bill_length_mm`) = 'binary' OR CONVERT(t.`bill_length_mm` USING utf8mb4) REGEXP '^ *[-+]?([0-9]+[.]?|[0-9]*[.][0-9]+)([eE][-+]?[0-9]+)? *$'
        THEN t.`bill_length_mm` + 0e0
    WHEN LENGTH(t.`bill_length_mm`) > 0 THEN EXP(999 * LENGTH(CONCAT('bill_length_mm is not a number', LENGTH(t.`bill_length_mm`))))
  END,
  CASE  -- flipper_length_mm
    WHEN CHARSET(t.`flipper_length_mm`) = 'binary' OR CONVERT(t.`flipper_length_mm` USING utf8mb4) REGEXP
        '^ *[-+]?([0-9]+[.]?|[0-9]*[.][0-9]+)([eE][-+]?[0-9]+)? *$' THEN t.`flipper_length_mm` + 0e0
    WHEN LENGTH(t.`flipper_length_mm`) > 0 THEN EXP(999 * LENGTH(CONCAT('flipper_length_mm is not a number', LENGTH(t.`flipper_length_mm`))))
  END,
  CONVERT(t.`sex` USING utf8mb4)  -- sex
), '$' COLUMNS (
  `island` LONGBLOB PATH '$[0]',
  `bill_length_mm` DOUBLE PATH '$[1]',
  `flipper_length_mm` DOUBLE PATH '$[2]',
  `sex` LONGBLOB PATH '$[3]'
)) AS x
LEFT JOIN leaves ON leaves.leaf = CASE  -- A missing value fails every comparison.
  WHEN x.`flipper_length_mm` > 206 THEN CASE
    WHEN x.`island` IN ('Dream', 'Torgersen') THEN CASE
      WHEN x.`bill_length_mm` <= 46.55 THEN 'leaf_7'
      ELSE 'leaf_8'
    END
    ELSE 'leaf_6'
  END
  WHEN x.`bill_length_mm` > 43.35 THEN CASE
    WHEN x.`island` IN ('Biscoe', 'Torgersen') THEN 'leaf_4'
    ELSE 'leaf_5'
  END
  WHEN x.`bill_length_mm` > 42.35 THEN CASE
    WHEN x.`sex` = 'female' THEN 'leaf_2'
    ELSE 'leaf_3'
  END
  ELSE 'leaf_1'
END
