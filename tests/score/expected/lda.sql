-- linear discriminant analysis for y, fitted on 200 rows
WITH "inputs" AS (  -- what the model reads. NaN and infinity are missing, and a wild number is clamped to its limit
  SELECT *,
    CASE WHEN ABS("wind") <= 2157260994876.8616e0 THEN "wind"
      WHEN ABS("wind") <= 1.8e+308 THEN SIGN("wind") * 2157260994876.8616e0 END AS "_wind",
    CASE WHEN ABS("heat") <= 1414213562375.0952e0 THEN "heat"
      WHEN ABS("heat") <= 1.8e+308 THEN SIGN("heat") * 1414213562375.0952e0 END AS "_heat"
  FROM "days" AS "given"
), "prepared" AS (  -- bins, and distances from the means
  SELECT *, "_wind" - 3.965e0 AS "_wind_centred", "_heat" - 2.0e0 AS "_heat_centred" FROM "inputs"
), "scores" AS (  -- the intercept (ln prior) + a term per column. A gap or an unseen value adds nothing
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
