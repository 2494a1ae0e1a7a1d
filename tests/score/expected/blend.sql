-- m: blend for y, version 0, fitted 2026-01-31 on 200 rows. Written by sqlbayes
WITH "inputs" AS (  -- the values that the model reads. The test against 1.8e308 makes NaN and infinity missing, and any lower limit keeps a wild number from overflowing
  SELECT *,
    COALESCE("sky" COLLATE "C", '(missing)') AS "_sky_key",
    CASE WHEN ABS("wind") <= 1.8e+308 THEN "wind" END AS "_wind"
  FROM "days" AS "given"
), "prepared" AS (  -- the bin of each number, or its distance from a centre
  SELECT *,
    CASE "_sky_key" WHEN 'rain' THEN "_sky_key" WHEN 'sun' THEN "_sky_key" ELSE CASE REPLACE(NFC_NORMALIZE(LOWER(REGEXP_REPLACE("_sky_key", '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))), 'ς', 'σ') COLLATE "C" WHEN 'rain' THEN 'rain' WHEN 'sun' THEN 'sun' ELSE "_sky_key" END END COLLATE "C" AS "_sky_matched",
    ((CASE WHEN "_wind" >= 1.5e0 AND "_wind" <= 7.5e0 THEN "_wind" WHEN "_wind" < 1.5e0 THEN 1.5e0 WHEN "_wind" > 7.5e0 THEN 7.5e0 ELSE 3.0e0 END - 3.0e0) * 0.5e0) AS "_wind_z"
  FROM "inputs"
), "terms" AS (  -- what each column adds to the log odds
  SELECT *,
    CASE "_sky_matched"
      WHEN 'rain' THEN -1.99e0
      WHEN 'sun' THEN 1.44e0
      ELSE 0.0e0 END AS "_sky_term",
    CASE WHEN "_wind" IS NULL THEN 0.0e0
      WHEN "_wind" < 3.0 THEN 0.148e0
      WHEN "_wind" < 6.0 THEN 0.107e0
      ELSE -0.393e0 END AS "_wind_term",
    0.0951e0 + -0.198e0 * "_wind_z" AS "_pooled_walk",
    0.349e0 + (-0.303e0 + -0.224e0 * "_wind_z") * "_wind_z" AS "_class_walk"
  FROM "prepared"
), "over_terms" AS (  -- the highest score in each block of numbers, from which its floors are measured
  SELECT *, GREATEST(0.0e0, "_pooled_walk") AS "_pooled_best", GREATEST(0.0e0, "_class_walk") AS "_class_best"
  FROM "terms"
), "scores" AS (  -- each class’s score = its intercept + a term per column. COALESCE makes a gap or an unseen value add 0
  SELECT *,
    -0.588e0
      + (GREATEST(0.0e0 - "_pooled_best", -2.72e0)
        + GREATEST(0.0e0 - "_class_best", -6.37e0)) AS "_score_stay",
    -0.827e0
      + "_sky_term"
      + "_wind_term"
      + (GREATEST("_pooled_walk" - "_pooled_best", -2.72e0)
        + GREATEST("_class_walk" - "_class_best", -6.37e0)) AS "_score_walk"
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
