-- logistic regression for y, fitted on 200 rows
WITH "inputs" AS (  -- what the model reads. NaN and infinity are missing, and a wild number is clamped to its limit
  SELECT *,
    "sky" COLLATE "C" AS "_sky_level",
    CASE WHEN ABS("wind") <= 2157260994876.862e0 THEN "wind"
      WHEN ABS("wind") <= 1.8e+308 THEN SIGN("wind") * 2157260994876.862e0 END AS "_wind"
  FROM "days" AS "given"
), "terms" AS (  -- what each column adds to the log odds
  SELECT *,
    CASE COALESCE("_sky_level", '(missing)')
      WHEN 'rain' THEN -1.87e0
      WHEN 'sun' THEN 1.87e0
      ELSE 0.0e0 END AS "_sky_term"
  FROM "inputs"
), "scores" AS (  -- the intercept (ln prior) + a term per column. A gap or an unseen value adds nothing
  SELECT *,
    0.0e0 AS "_score_stay",
    -0.679e0 + "_sky_term" + COALESCE(-0.518e0 * ("_wind" - 3.965e0), 0) AS "_score_walk"
  FROM "terms"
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
