-- m: blend for y, version 0, fitted 2026-01-31 on 200 rows. Written by sqlbayes
WITH "inputs" AS (  -- the values that the model reads. The test against 1.8e308 makes NaN and infinity missing, and any lower limit keeps a wild number from overflowing
  SELECT *,
    CASE WHEN ABS("wind") <= 1.8e+308 THEN "wind" END AS "_wind",
    "sky" COLLATE "C" AS "_sky_level"
  FROM "days" AS "given"
), "prepared" AS (  -- the bin of each number, or its distance from a centre
  SELECT *,
    ((LEAST(GREATEST(COALESCE("_wind", 3.0e0), 0.0e0), 9.0e0) - 3.0e0) * CASE WHEN 9.0e0 > 0.0e0 THEN 3.0e0 / (9.0e0 - 0.0e0) ELSE 0.0e0 END) AS "_wind_z"
  FROM "inputs"
), "terms" AS (  -- what each column adds to the log odds
  SELECT *,
    0.0553e0 + -0.194e0 * "_wind_z" AS "_pooled_walk",
    0.414e0 + (-0.618e0 + -0.508e0 * "_wind_z") * "_wind_z" AS "_class_walk",
    CASE COALESCE("_sky_level", '(missing)')
      WHEN 'rain' THEN -2.18e0
      WHEN 'sun' THEN 1.57e0
      ELSE 0.0e0 END AS "_sky_term",
    CASE WHEN "_wind" IS NULL THEN 0.0e0
      WHEN "_wind" < 3.0 THEN 0.181e0
      WHEN "_wind" < 6.0 THEN 0.131e0
      ELSE -0.482e0 END AS "_wind_term"
  FROM "prepared"
), "over_terms" AS (  -- the highest score in each block of numbers, from which its floors are measured
  SELECT *, GREATEST(0.0e0, "_pooled_walk") AS "_pooled_best", GREATEST(0.0e0, "_class_walk") AS "_class_best"
  FROM "terms"
), "scores" AS (  -- each class’s score = its intercept + a term per column. COALESCE makes a gap or an unseen value add 0
  SELECT *,
    -0.586e0
      + (GREATEST(0.0e0 - "_pooled_best", -2.1e0)
        + GREATEST(0.0e0 - "_class_best", -8.86e0)) AS "_score_stay",
    -0.83e0
      + "_sky_term"
      + "_wind_term"
      + (GREATEST("_pooled_walk" - "_pooled_best", -2.1e0)
        + GREATEST("_class_walk" - "_class_best", -8.86e0)) AS "_score_walk"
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
