-- Written by c50compile VERSION in the dialect postgres. Edit the model, not this file.
-- Model fingerprint: f00d
-- Predicts species: Adelie, Chinstrap, Gentoo
-- Reads: island (category), bill_length_mm (number), flipper_length_mm (number), sex (category)
SELECT t.*,
  COALESCE(CASE best.most_votes
    WHEN votes.votes_Adelie THEN 'Adelie'
    WHEN votes.votes_Chinstrap THEN 'Chinstrap'
    WHEN votes.votes_Gentoo THEN 'Gentoo'
  END, 'Adelie') AS prediction,
  COALESCE(weights.weight_Adelie / total.weight_total, 0.5::float8) AS "p_Adelie",
  COALESCE(weights.weight_Chinstrap / total.weight_total, 0.166666667::float8) AS "p_Chinstrap",
  COALESCE(weights.weight_Gentoo / total.weight_total, 0.333333333::float8) AS "p_Gentoo",
  COALESCE(CASE best.most_votes
    WHEN votes.votes_Adelie THEN CASE WHEN rules.rule_1 > 0 THEN 'rule_1' WHEN rules.rule_2 > 0 THEN 'rule_2' END
    WHEN votes.votes_Chinstrap THEN CASE WHEN rules.rule_3 > 0 THEN 'rule_3' WHEN rules.rule_4 > 0 THEN 'rule_4' END
    WHEN votes.votes_Gentoo THEN CASE WHEN rules.rule_5 > 0 THEN 'rule_5' END
  END, 'default') AS reason
FROM "data" AS t
CROSS JOIN LATERAL (SELECT  -- The inputs as the model takes them: NaN is missing, and text is compared exactly.
  t.island::text COLLATE "C" AS island,
  NULLIF(t.bill_length_mm::float8, 'NaN') AS bill_length_mm,
  NULLIF(t.flipper_length_mm::float8, 'NaN') AS flipper_length_mm,
  t.sex::text COLLATE "C" AS sex
) AS x
CROSS JOIN LATERAL (SELECT  -- Each rule's vote for its class: its confidence, out of 1000, or 0 if it does not hold.
  (CASE WHEN x.bill_length_mm <= 43.35 AND x.sex = 'male' THEN 986 ELSE 0 END)::bigint AS rule_1,  -- Adelie
  (CASE WHEN x.flipper_length_mm <= 206 THEN 698 ELSE 0 END)::bigint AS rule_2,  -- Adelie
  (CASE WHEN x.island = 'Dream' AND x.bill_length_mm > 46.55 THEN 980 ELSE 0 END)::bigint AS rule_3,  -- Chinstrap
  (CASE WHEN x.bill_length_mm > 42.35 AND x.flipper_length_mm <= 206 AND x.sex = 'female' THEN 944 ELSE 0 END)::bigint AS rule_4,  -- Chinstrap
  (CASE WHEN x.island = 'Biscoe' AND x.flipper_length_mm > 206 THEN 992 ELSE 0 END)::bigint AS rule_5  -- Gentoo
) AS c50_rules
CROSS JOIN LATERAL COALESCE(c50_rules) AS rules (  -- Works these out once for a row, and not at each use.
  rule_1 bigint, rule_2 bigint, rule_3 bigint, rule_4 bigint, rule_5 bigint
)
CROSS JOIN LATERAL (SELECT  -- The votes for each class.
  rules.rule_1 + rules.rule_2 AS votes_Adelie,
  rules.rule_3 + rules.rule_4 AS votes_Chinstrap,
  rules.rule_5 AS votes_Gentoo
) AS votes
CROSS JOIN LATERAL (SELECT  -- The most votes, or NULL if no rule holds. Of classes that tie, the first listed below wins.
  NULLIF(GREATEST(votes.votes_Adelie, votes.votes_Chinstrap, votes.votes_Gentoo), 0) AS most_votes
) AS best
CROSS JOIN LATERAL (SELECT  -- How many rules hold.
  NULLIF(SIGN(rules.rule_1) + SIGN(rules.rule_2) + SIGN(rules.rule_3) + SIGN(rules.rule_4) + SIGN(rules.rule_5), 0) AS rules_fired
) AS fired
CROSS JOIN LATERAL (SELECT  -- A class without votes gets a part of what the mean vote lacks of 1000.
  (1000 - 1::float8 * (votes.votes_Adelie + votes.votes_Chinstrap + votes.votes_Gentoo) / fired.rules_fired) / 2 AS class_doubt
) AS doubt
CROSS JOIN LATERAL (SELECT  -- Each class's weight: its votes, or else the doubt.
  CASE WHEN votes.votes_Adelie > 0 THEN votes.votes_Adelie ELSE doubt.class_doubt END AS weight_Adelie,
  CASE WHEN votes.votes_Chinstrap > 0 THEN votes.votes_Chinstrap ELSE doubt.class_doubt END AS weight_Chinstrap,
  CASE WHEN votes.votes_Gentoo > 0 THEN votes.votes_Gentoo ELSE doubt.class_doubt END AS weight_Gentoo
) AS weights
CROSS JOIN LATERAL (SELECT  -- The probabilities are the classes' shares of this.
  1::float8 * (weights.weight_Adelie + weights.weight_Chinstrap + weights.weight_Gentoo) AS weight_total
) AS total
