-- m: naive Bayes for y, version 0, fitted 2026-01-31 on 200 rows. Written by sqlbayes
WITH "sky_terms" AS (  -- ln P(sky | class), a column per class
  SELECT * FROM (VALUES
    ('rain', -0.257e0, -2.14e0),
    ('sun', -1.48e0, -0.125e0)) AS "cells"("level", "stay", "walk")
), "loose_sky_terms" AS (  -- the same, whatever a level’s letter case and outer spaces
  SELECT "key", MAX("level") AS "_loose_level", MAX("stay") AS "_loose_stay", MAX("walk") AS "_loose_walk"
  FROM (
    SELECT *,
      REPLACE(NFC_NORMALIZE(LOWER(REGEXP_REPLACE("level", '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))), 'ς', 'σ') COLLATE "C" AS "key"
    FROM "sky_terms"
  ) AS "keyed"
  GROUP BY "key"
  HAVING COUNT(*) = 1
), "inputs" AS (  -- the values that the model reads. The test against 1.8e308 makes NaN and infinity missing, and any lower limit keeps a wild number from overflowing
  SELECT *,
    "sky" COLLATE "C" AS "_sky_level",
    CASE WHEN ABS("wind") <= 2157260994876.8616e0 THEN "wind"
      WHEN ABS("wind") <= 1.8e+308 THEN SIGN("wind") * 2157260994876.8616e0 END AS "_wind"
  FROM "days" AS "given"
), "scores" AS (  -- each class’s score = its intercept + a term per column. COALESCE makes a gap or an unseen value add 0
  SELECT "inputs".*,
    -0.536e0
      + COALESCE(COALESCE("sky_terms"."stay", "loose_sky_terms"."_loose_stay"), 0)
      + COALESCE(-0.812e0 - 0.0986e0 * ("_wind" - 4.51e0) * ("_wind" - 4.51e0), 0) AS "_score_stay",
    -0.879e0
      + COALESCE(COALESCE("sky_terms"."walk", "loose_sky_terms"."_loose_walk"), 0)
      + COALESCE(-0.557e0 - 0.164e0 * ("_wind" - 3.19e0) * ("_wind" - 3.19e0), 0) AS "_score_walk"
  FROM "inputs"
  LEFT JOIN "sky_terms" ON "sky_terms"."level" = "_sky_level"
  LEFT JOIN "loose_sky_terms" ON "loose_sky_terms"."key" = (CASE WHEN "sky_terms"."level" IS NULL THEN REPLACE(NFC_NORMALIZE(LOWER(REGEXP_REPLACE("_sky_level", '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))), 'ς', 'σ') COLLATE "C" END COLLATE "C")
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
