-- m: quadratic discriminant analysis for y, version 0, fitted 2026-01-31 on 200 rows. Written by sqlbayes
WITH "inputs" AS (  -- the values that the model reads. The test against 1.8e308 makes NaN and infinity missing, and any lower limit keeps a wild number from overflowing
  SELECT *,
    CASE WHEN ABS("wind") <= 2157260994876.8616e0 THEN "wind"
      WHEN ABS("wind") <= 1.8e+308 THEN SIGN("wind") * 2157260994876.8616e0 END AS "_wind",
    CASE WHEN ABS("heat") <= 1414213562375.0952e0 THEN "heat"
      WHEN ABS("heat") <= 1.8e+308 THEN SIGN("heat") * 1414213562375.0952e0 END AS "_heat"
  FROM "days" AS "given"
), "prepared" AS (  -- the bin of each number, or its distance from a centre
  SELECT *,
    "_wind" - 4.51e0 AS "_wind_less_stay",
    "_heat" - 2.03e0 AS "_heat_less_stay",
    "_wind" - 3.19e0 AS "_wind_less_walk",
    "_heat" - 1.96e0 AS "_heat_less_walk"
  FROM "inputs"
), "scores" AS (  -- each class’s score = its intercept + a term per column. COALESCE makes a gap or an unseen value add 0
  SELECT *,
    -0.536e0
      + COALESCE(-1.17e0 - (((0.5e0 * 0.197e0) * "_wind_less_stay") * "_wind_less_stay" + (-0.00534e0 * "_wind_less_stay" + (0.5e0 * 0.49e0) * "_heat_less_stay") * "_heat_less_stay"), COALESCE(-0.812e0 - 0.0986e0 * ("_wind" - 4.51e0) * ("_wind" - 4.51e0), 0) + COALESCE(-0.357e0 - 0.245e0 * ("_heat" - 2.03e0) * ("_heat" - 2.03e0), 0)) AS "_score_stay",
    -0.879e0
      + COALESCE(-0.887e0 - (((0.5e0 * 0.329e0) * "_wind_less_walk") * "_wind_less_walk" + (0.0172e0 * "_wind_less_walk" + (0.5e0 * 0.517e0) * "_heat_less_walk") * "_heat_less_walk"), COALESCE(-0.557e0 - 0.164e0 * ("_wind" - 3.19e0) * ("_wind" - 3.19e0), 0) + COALESCE(-0.331e0 - 0.258e0 * ("_heat" - 1.96e0) * ("_heat" - 1.96e0), 0)) AS "_score_walk"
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
