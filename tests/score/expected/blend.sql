-- m: blend for y, version 0, fitted 2026-01-31 on 200 rows. Written by sqlbayes
WITH "inputs" AS (  -- the values that the model reads. The test against 1.8e308 makes NaN and infinity missing, and any lower limit keeps a wild number from overflowing
  SELECT *,
    CASE WHEN ABS("wind") <= 1.8e+308 THEN "wind" END AS "_wind",
    COALESCE("sky" COLLATE "C", '(missing)') AS "_sky_key"
  FROM "days" AS "given"
), "prepared" AS (  -- the bin of each number, or its distance from a mean
  SELECT *,
    ((CASE WHEN "_wind" >= -2.5e0 AND "_wind" <= 11.5e0 THEN "_wind" WHEN "_wind" < -2.5e0 THEN -2.5e0 WHEN "_wind" > 11.5e0 THEN 11.5e0 ELSE 4.0e0 END - 4.0e0) * CASE WHEN 11.5e0 > -2.5e0 THEN 3.0e0 / (11.5e0 - -2.5e0) ELSE 0.0e0 END) AS "_wind_z",
    CASE "_sky_key" WHEN 'rain' THEN "_sky_key" WHEN 'sun' THEN "_sky_key" ELSE CASE REPLACE(NFC_NORMALIZE(LOWER(REGEXP_REPLACE("_sky_key", '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))), 'ς', 'σ') COLLATE "C" WHEN 'rain' THEN 'rain' WHEN 'sun' THEN 'sun' ELSE "_sky_key" END END COLLATE "C" AS "_sky_matched"
  FROM "inputs"
), "terms" AS (  -- what each column adds to the log odds
  SELECT *,
    -0.00929e0 + -0.299e0 * "_wind_z" AS "_pooled_walk",
    0.147e0 + (-1.44e0 + -1.19e0 * "_wind_z") * "_wind_z" AS "_class_walk",
    CASE "_sky_matched"
      WHEN 'rain' THEN -2.19e0
      WHEN 'sun' THEN 1.58e0
      ELSE 0.0e0 END AS "_sky_term",
    CASE WHEN "_wind" IS NULL THEN 0.0e0
      WHEN "_wind" < 1.0 THEN 0.192e0
      WHEN "_wind" < 2.0 THEN 0.198e0
      WHEN "_wind" < 3.0 THEN 0.208e0
      WHEN "_wind" < 4.0 THEN 0.163e0
      WHEN "_wind" < 5.0 THEN 0.163e0
      WHEN "_wind" < 6.0 THEN 0.109e0
      WHEN "_wind" < 7.0 THEN -0.493e0
      WHEN "_wind" < 8.0 THEN -0.564e0
      ELSE -0.612e0 END AS "_wind_term"
  FROM "prepared"
), "over_terms" AS (  -- the best class’s score in each block
  SELECT *, GREATEST(0.0e0, "_pooled_walk") AS "_pooled_best", GREATEST(0.0e0, "_class_walk") AS "_class_best"
  FROM "terms"
), "scores" AS (  -- each class’s score = its intercept + a term per column. COALESCE makes a gap or an unseen value add 0
  SELECT *,
    -0.58e0
      + (GREATEST(0.0e0 - "_pooled_best", -2.08e0)
        + GREATEST(0.0e0 - "_class_best", -8.6e0)) AS "_score_stay",
    -0.835e0
      + "_sky_term"
      + "_wind_term"
      + (GREATEST("_pooled_walk" - "_pooled_best", -2.08e0)
        + GREATEST("_class_walk" - "_class_best", -8.6e0)) AS "_score_walk"
  FROM "over_terms"
), "posterior" AS (  -- softmax, shifted by the highest score so that exp cannot overflow. A tie goes to the first class
  SELECT *,
    EXP(("_score_stay" - GREATEST("_score_stay", "_score_walk"))) AS "_odds_stay",
    EXP(("_score_walk" - GREATEST("_score_stay", "_score_walk"))) AS "_odds_walk",
    CASE WHEN "_score_walk" - "_score_stay" > 1e-12 THEN 1 ELSE 0 END AS "_choice"
  FROM "scores"
)
SELECT "sky",
  "wind",
  "heat",
  "y",
  CASE "_choice" WHEN 0 THEN 'stay' WHEN 1 THEN 'walk' END AS "prediction",
  1.0e0 / ("_odds_stay" + "_odds_walk") AS "confidence",
  "_score_walk" - "_score_stay" AS "log_odds",
  "_odds_stay" / ("_odds_stay" + "_odds_walk") AS "p_stay",
  "_odds_walk" / ("_odds_stay" + "_odds_walk") AS "p_walk"
FROM "posterior"
