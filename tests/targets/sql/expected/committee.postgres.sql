-- Written by c50compile VERSION in the dialect postgres. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts species: Adelie, Chinstrap, Gentoo
-- Reads: island (category), bill_length_mm (number), bill_depth_mm (number), flipper_length_mm (number), body_mass_g (number)
SELECT t.*,
  CASE GREATEST(totals.votes_Adelie, totals.votes_Chinstrap, totals.votes_Gentoo)
    WHEN totals.votes_Adelie THEN 'Adelie'
    WHEN totals.votes_Chinstrap THEN 'Chinstrap'
    WHEN totals.votes_Gentoo THEN 'Gentoo'
  END AS prediction,
  totals.votes_Adelie / total.votes_total AS "p_Adelie",
  totals.votes_Chinstrap / total.votes_total AS "p_Chinstrap",
  totals.votes_Gentoo / total.votes_total AS "p_Gentoo"
FROM "data" AS t
CROSS JOIN LATERAL (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  t.island::text COLLATE "C" AS island,
  NULLIF(t.bill_length_mm::float8, 'NaN') AS bill_length_mm,
  NULLIF(t.bill_depth_mm::float8, 'NaN') AS bill_depth_mm,
  NULLIF(t.flipper_length_mm::float8, 'NaN') AS flipper_length_mm,
  NULLIF(t.body_mass_g::float8, 'NaN') AS body_mass_g
) AS x
CROSS JOIN LATERAL (SELECT  -- Each member's ballot: its votes times 10, plus the number of its class (1 Adelie, 2 Chinstrap, 3 Gentoo).
  (CASE
    WHEN x.flipper_length_mm > 206 THEN CASE
      WHEN x.island IN ('Dream', 'Torgersen') THEN 55896842  -- 5,589,684 for Chinstrap
      ELSE 89623013  -- 8,962,301 for Gentoo
    END
    WHEN x.bill_length_mm > 43.35 THEN 81453432  -- 8,145,343 for Chinstrap
    ELSE 86532891  -- 8,653,289 for Adelie
  END)::bigint AS tree_1,
  (CASE
    WHEN x.bill_depth_mm <= 16.35 THEN 85203403  -- 8,520,340 for Gentoo
    WHEN x.island IN ('Biscoe', 'Torgersen') THEN 79710311  -- 7,971,031 for Adelie
    WHEN x.bill_length_mm <= 40.85 THEN 88867641  -- 8,886,764 for Adelie
    ELSE 76621062  -- 7,662,106 for Chinstrap
  END)::bigint AS tree_2,
  (CASE
    WHEN x.body_mass_g > 4600 THEN 86096523  -- 8,609,652 for Gentoo
    WHEN x.bill_depth_mm <= 15 THEN 85650223  -- 8,565,022 for Gentoo
    WHEN x.bill_length_mm > 42.35 THEN 60166932  -- 6,016,693 for Chinstrap
    ELSE 86152151  -- 8,615,215 for Adelie
  END)::bigint AS tree_3
) AS c50_members
CROSS JOIN LATERAL COALESCE(c50_members) AS members (  -- Works these out once for a row, and not at each use.
  tree_1 bigint, tree_2 bigint, tree_3 bigint
)
CROSS JOIN LATERAL (SELECT  -- The votes for each class. Of classes that tie, the first listed in the prediction wins.
  (
    CASE WHEN members.tree_1 % 10 = 1 THEN members.tree_1 / 10 ELSE 0 END
    + CASE WHEN members.tree_2 % 10 = 1 THEN members.tree_2 / 10 ELSE 0 END
    + CASE WHEN members.tree_3 % 10 = 1 THEN members.tree_3 / 10 ELSE 0 END
  ) AS votes_Adelie,
  (
    CASE WHEN members.tree_1 % 10 = 2 THEN members.tree_1 / 10 ELSE 0 END
    + CASE WHEN members.tree_2 % 10 = 2 THEN members.tree_2 / 10 ELSE 0 END
    + CASE WHEN members.tree_3 % 10 = 2 THEN members.tree_3 / 10 ELSE 0 END
  ) AS votes_Chinstrap,
  (
    CASE WHEN members.tree_1 % 10 = 3 THEN members.tree_1 / 10 ELSE 0 END
    + CASE WHEN members.tree_2 % 10 = 3 THEN members.tree_2 / 10 ELSE 0 END
    + CASE WHEN members.tree_3 % 10 = 3 THEN members.tree_3 / 10 ELSE 0 END
  ) AS votes_Gentoo
) AS totals
CROSS JOIN LATERAL (SELECT  -- The probabilities are the classes' shares of this.
  1::float8 * (totals.votes_Adelie + totals.votes_Chinstrap + totals.votes_Gentoo) AS votes_total
) AS total
