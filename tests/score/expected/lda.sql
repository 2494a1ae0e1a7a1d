-- m: linear discriminant analysis for y, version 0, fitted 2026-01-31 on 200 rows. Written by sqlbayes
WITH "inputs" AS (  -- the values that the model reads. The test against 1.8e308 makes NaN and infinity missing, and any lower limit keeps a wild number from overflowing
  SELECT *,
    CASE WHEN ABS("wind") <= 2157260994876.8616e0 THEN "wind"
      WHEN ABS("wind") <= 1.8e+308 THEN SIGN("wind") * 2157260994876.8616e0 END AS "_wind",
    CASE WHEN ABS("heat") <= 1414213562375.0952e0 THEN "heat"
      WHEN ABS("heat") <= 1.8e+308 THEN SIGN("heat") * 1414213562375.0952e0 END AS "_heat"
  FROM "days" AS "given"
), "prepared" AS (  -- the bin of each number, or its distance from a centre
  SELECT *, "_wind" - 3.965e0 AS "_wind_centred", "_heat" - 2.0e0 AS "_heat_centred" FROM "inputs"
), "scores" AS (  -- each class’s score = its intercept + a term per column. COALESCE makes a gap or an unseen value add 0
  SELECT *,
    -0.536e0
      + COALESCE(-0.0356e0 + 0.13e0 * "_wind_centred" + 0.0135e0 * "_heat_centred", COALESCE(-0.721e0 - 0.118e0 * ("_wind" - 4.51e0) * ("_wind" - 4.51e0), 0) + COALESCE(-0.346e0 - 0.25e0 * ("_heat" - 2.03e0) * ("_heat" - 2.03e0), 0)) AS "_score_stay",
    -0.879e0
      + COALESCE(-0.0708e0 + -0.183e0 * "_wind_centred" + -0.019e0 * "_heat_centred", COALESCE(-0.721e0 - 0.118e0 * ("_wind" - 3.19e0) * ("_wind" - 3.19e0), 0) + COALESCE(-0.346e0 - 0.25e0 * ("_heat" - 1.96e0) * ("_heat" - 1.96e0), 0)) AS "_score_walk"
  FROM "prepared"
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
