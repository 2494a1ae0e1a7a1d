-- naive Bayes for y
WITH "model" AS (  -- the table of the model, as it is now
  SELECT "statistic" COLLATE "C" AS "statistic",
    "feature" COLLATE "C" AS "feature",
    "level" COLLATE "C" AS "level",
    "feature2" COLLATE "C" AS "feature2",
    "level2" COLLATE "C" AS "level2",
    "class" COLLATE "C" AS "class",
    "value" AS "value",
    "text" COLLATE "C" AS "text"
  FROM "m"
), "sky_terms" AS (  -- ln P(sky | class), a column per class
  SELECT "level" AS "level",
    MAX(CASE WHEN "class" = 'stay' THEN "value" END) AS "stay",
    MAX(CASE WHEN "class" = 'walk' THEN "value" END) AS "walk"
  FROM "model"
  WHERE ("statistic" = 'log_probability' AND "feature" = 'sky') AND "feature2" IS NULL
  GROUP BY "level"
), "inputs_parameters" AS (  -- what inputs reads of the model, in one row
  SELECT MAX(CASE WHEN ("statistic" = 'limit' AND "feature" = 'wind') THEN "value" END) AS "_limit_wind"
  FROM "model"
  WHERE "level" IS NULL OR "statistic" = 'option'
), "inputs" AS (  -- what the model reads. NaN and infinity are missing, and a wild number is clamped to its limit
  SELECT "given".*,
    CASE WHEN ABS("wind") <= "_limit_wind" THEN "wind"
      WHEN ABS("wind") <= 1.8e+308 THEN SIGN("wind") * "_limit_wind" END AS "_wind",
    "sky" COLLATE "C" AS "_sky_level"
  FROM "days" AS "given"
  CROSS JOIN "inputs_parameters"
), "scores_parameters" AS (  -- what scores reads of the model, in one row
  SELECT 1 - CASE WHEN MAX(CASE WHEN "statistic" = 'option' AND "level" = 'positive' THEN "text" END) = 'stay' THEN 1 ELSE 0 END AS "_positive",
    MAX(CASE WHEN ("statistic" = 'log_normaliser' AND "feature" = 'wind' AND "class" = 'stay') THEN "value" END) AS "_log_normaliser_wind_stay",
    MAX(CASE WHEN ("statistic" = 'log_normaliser' AND "feature" = 'wind' AND "class" = 'walk') THEN "value" END) AS "_log_normaliser_wind_walk",
    MAX(CASE WHEN ("statistic" = 'curvature' AND "feature" = 'wind' AND "class" = 'stay') THEN "value" END) AS "_curvature_wind_stay",
    MAX(CASE WHEN ("statistic" = 'curvature' AND "feature" = 'wind' AND "class" = 'walk') THEN "value" END) AS "_curvature_wind_walk",
    MAX(CASE WHEN ("statistic" = 'location' AND "feature" = 'wind' AND "class" = 'stay') THEN "value" END) AS "_location_wind_stay",
    MAX(CASE WHEN ("statistic" = 'location' AND "feature" = 'wind' AND "class" = 'walk') THEN "value" END) AS "_location_wind_walk",
    MAX(CASE WHEN ("statistic" = 'intercept' AND "class" = 'stay') THEN "value" END) AS "_intercept_stay",
    MAX(CASE WHEN ("statistic" = 'intercept' AND "class" = 'walk') THEN "value" END) AS "_intercept_walk",
    MAX(CASE WHEN "statistic" = 'temperature' THEN "value" END) AS "_temperature"
  FROM "model"
  WHERE "level" IS NULL OR "statistic" = 'option'
), "model_check" AS (  -- fails unless that table is whole, and has the kind, columns and classes that this query expects
  SELECT 1 AS "_model_check_passed"
  FROM (
    SELECT CASE WHEN NOT COALESCE((MAX(CASE WHEN "statistic" = 'shape' THEN "text" END) = 'affdb969f10c3f9460aa0e6d34e472bf' OR (MAX(CASE WHEN "statistic" = 'shape' THEN "text" END) = '9f75536743514e7becda534e2dcd18c4' AND SUM(CASE WHEN "statistic" = 'class' THEN 1 ELSE 0 END) = 2 AND SUM(CASE WHEN "statistic" = 'class' AND "class" IN ('stay', 'walk') THEN 1 ELSE 0 END) = 2)) AND MAX(CASE WHEN "statistic" = 'format' THEN "value" END) <= 2, FALSE) THEN 'The model ''m'' has changed since this was made from it. Make the view or macro again.'
        WHEN NOT COALESCE(COUNT(*) = MAX(CASE WHEN "statistic" = 'checksum' THEN "value" END) + 1 AND MAX(CASE WHEN "statistic" = 'checksum' THEN "text" END) IN (CAST(SUM(CAST('0x' || MD5(CONCAT_WS(CHR(31), COALESCE("statistic", CHR(30)), COALESCE("feature", CHR(30)), COALESCE("level", CHR(30)), COALESCE("feature2", CHR(30)), COALESCE("level2", CHR(30)), COALESCE("class", CHR(30)), COALESCE(CAST("value" + 0 AS TEXT), CHR(30)), COALESCE("text", CHR(30))))[:15] AS BIGINT)) FILTER (WHERE (NOT ("statistic" = 'checksum'))) AS TEXT), 'rows'), FALSE) THEN 'The model ''m'' is damaged: its rows do not match its checksum. Fit or load it again.' END AS "complaint"
    FROM "model"
  ) AS "checked"
  WHERE CASE WHEN "complaint" IS NULL THEN TRUE ELSE ERROR(('sqlbayes: ' || "complaint")) END
), "scores" AS (  -- the intercept (ln prior) + a term per column. A gap or an unseen value adds nothing
  SELECT "inputs".*,
    "_intercept_stay"
      + "_temperature" * (COALESCE("sky_terms"."stay", 0)
        + COALESCE("_log_normaliser_wind_stay" - "_curvature_wind_stay" * ("_wind" - "_location_wind_stay") * ("_wind" - "_location_wind_stay"), 0)) AS "_score_stay",
    "_intercept_walk"
      + "_temperature" * (COALESCE("sky_terms"."walk", 0)
        + COALESCE("_log_normaliser_wind_walk" - "_curvature_wind_walk" * ("_wind" - "_location_wind_walk") * ("_wind" - "_location_wind_walk"), 0)) AS "_score_walk",
    "_positive" AS "_positive_class"
  FROM "inputs"
  LEFT JOIN "sky_terms" ON "sky_terms"."level" = "_sky_level"
  CROSS JOIN "scores_parameters"
  CROSS JOIN "model_check"
), "best" AS (  -- the highest score. It is NULL if every class is ruled out, by the -1e200 that stands for ln 0
  SELECT *,
    CASE WHEN GREATEST("_score_stay", "_score_walk") > -1e+190 THEN GREATEST("_score_stay", "_score_walk") END AS "_best"
  FROM "scores"
), "posterior" AS (  -- softmax, shifted by the highest score so that exp cannot overflow. A tie goes to the first class
  SELECT *,
    EXP(("_score_stay" - "_best")) AS "_odds_stay",
    EXP(("_score_walk" - "_best")) AS "_odds_walk",
    CASE WHEN "_score_stay" >= "_best" - 1e-12 THEN 0 WHEN "_score_walk" >= "_best" - 1e-12 THEN 1 END AS "_choice"
  FROM "best"
), "cost_entries" AS (  -- the cost table, as it is now
  SELECT "action", "actual", "cost", LOWER("times") AS "times"
  FROM (
    SELECT "action" COLLATE "C" AS "action",
      "actual" COLLATE "C" AS "actual",
      CASE WHEN ABS(CAST("cost" AS DOUBLE)) <= 1.8e+308 THEN CAST("cost" AS DOUBLE) END AS "cost",
      '' AS "times"
    FROM "costs" AS "costs"
  ) AS "entries"
), "classes" AS (  -- the classes of the model
  SELECT * FROM (VALUES
    ('stay' COLLATE "C"),
    ('walk' COLLATE "C")) AS "classes"("class")
), "cost_cells" AS (  -- the entries for each action and class. Its own come before those for *
  SELECT *
  FROM (
    SELECT "action",
      "class",
      "cost",
      "times",
      CASE WHEN "actual" = "class" THEN 1 ELSE 0 END AS "own",
      MAX(CASE WHEN "actual" = "class" THEN 1 ELSE 0 END) OVER (PARTITION BY "action", "class") AS "has_own",
      MAX(CASE WHEN "actual" = "class" THEN 1 ELSE 0 END) OVER (PARTITION BY "action", "class", "times") AS "covered"
    FROM "cost_entries"
    CROSS JOIN "classes"
    WHERE "actual" = "class" OR "actual" = '*'
  ) AS "candidates"
  WHERE "own" = "covered"
), "cost_check" AS (  -- fails with the reason if the cost table is invalid
  SELECT 1 AS "_cost_check_passed"
  FROM (
    SELECT MIN("problem") AS "complaint"
    FROM (
      SELECT 'The cost table is invalid: it has no lines.' AS "problem"
      FROM (SELECT COUNT(*) AS "lines" FROM "cost_entries") AS "size"
      WHERE "lines" = 0
      UNION ALL
      SELECT 'The cost table is invalid: a line has no action or no actual.' AS "problem"
      FROM "cost_entries"
      WHERE "action" IS NULL OR "actual" IS NULL
      UNION ALL
      SELECT 'The cost table is invalid: "' || "actual" || '" is not a class. Correct it in the lines of the action "' || "action" || '".' AS "problem"
      FROM "cost_entries"
      LEFT JOIN (SELECT "class" FROM "classes") AS "among" ON "among"."class" = "actual"
      WHERE "class" IS NULL AND "actual" <> '*'
      UNION ALL
      SELECT 'The cost table is invalid: the action "' || "action" || '" and the class "' || "actual" || '" have a cost that is missing or not a number.' AS "problem"
      FROM "cost_entries"
      WHERE "cost" IS NULL
      UNION ALL
      SELECT 'The cost table is invalid: the action "' || "action" || '" and the class "' || "actual" || '" have more than one line. Keep one.' AS "problem"
      FROM "cost_entries"
      GROUP BY "action", "actual", "times"
      HAVING COUNT(*) > 1
      UNION ALL
      SELECT 'The cost table is invalid: the action "' || "action" || '" and the class "' || "class" || '" have no line. Add one, or a line whose actual is *.' AS "problem"
      FROM (SELECT DISTINCT "action" FROM "cost_entries") AS "actions"
      CROSS JOIN "classes"
      LEFT JOIN (SELECT "action" AS "priced", "class" AS "met" FROM "cost_cells") AS "pairs" ON "priced" = "action" AND "met" = "class"
      WHERE "met" IS NULL
      UNION ALL
      SELECT 'The cost table is invalid: the action "' || "action" || '" and the class "' || "class" || '" have lines of their own, but none for times "' || "times" || '", which the lines for * use. Add one.' AS "problem"
      FROM "cost_cells"
      WHERE "own" < "has_own"
      UNION ALL
      SELECT 'The cost table is invalid: times "' || "times" || '" is no numeric column of the scored rows. Correct it in the lines of the action "' || "action" || '".' AS "problem"
      FROM "cost_entries"
      LEFT JOIN (SELECT * FROM (VALUES ('')) AS "multipliers"("name")) AS "among" ON "among"."name" = "times"
      WHERE "name" IS NULL AND "times" <> ''
    ) AS "problems"
  ) AS "checked"
  WHERE CASE WHEN "complaint" IS NULL THEN TRUE ELSE ERROR(('sqlbayes: ' || "complaint")) END
), "cost_lines" AS (  -- a line per action and multiplier, with a cost per class
  SELECT CAST(ROW_NUMBER() OVER (ORDER BY "last" ASC, "action" COLLATE "C" ASC, "times" ASC) AS INT) AS "place",
    CAST(DENSE_RANK() OVER (ORDER BY "last" ASC, "action" COLLATE "C" ASC) AS INT) AS "rank",
    "action",
    "times",
    "cost_1",
    "cost_2"
  FROM (
    SELECT 0 AS "last",
      "action",
      "times",
      COALESCE(SUM(CASE WHEN "class" = 'stay' THEN "cost" END), 0) AS "cost_1",
      COALESCE(SUM(CASE WHEN "class" = 'walk' THEN "cost" END), 0) AS "cost_2"
    FROM "cost_cells"
    GROUP BY "action", "times"
  ) AS "lines"
), "cost_actions" AS (  -- where the lines of each action start and end
  SELECT "rank" AS "place", "action", MIN("place") AS "first", MAX("place") AS "final"
  FROM "cost_lines"
  GROUP BY "rank", "action"
), "cost_lines_folded" AS (  -- the lines as one row, which every scored row joins
  SELECT LIST("_line_" ORDER BY "_line_"."place" ASC) AS "_cost_lines", MAX("times") <> '' AS "_cost_scaled"
  FROM "cost_lines" AS "_line_"
), "cost_actions_folded" AS (  -- the actions as one row
  SELECT LIST("_line_" ORDER BY "_line_"."place" ASC) AS "_cost_lines_2",
    LIST("action" ORDER BY "place" ASC) AS "_cost_actions"
  FROM "cost_actions" AS "_line_"
), "risk" AS (  -- the expected cost of each action = probabilities × costs
  SELECT "posterior".*,
    LIST_TRANSFORM("_cost_lines", lambda "_line_": (("_line_"."cost_1" * "_odds_stay" + "_line_"."cost_2" * "_odds_walk") / ("_odds_stay" + "_odds_walk"))) AS "_risks"
  FROM "posterior"
  CROSS JOIN "cost_check"
  CROSS JOIN "cost_lines_folded"
  CROSS JOIN "cost_actions_folded"
), "least_risk" AS (  -- the least of those. It is NULL if a multiplier is missing
  SELECT *, CASE WHEN ("_odds_stay" + "_odds_walk") IS NOT NULL THEN LIST_MIN("_risks") END AS "_least"
  FROM "risk"
), "decision" AS (  -- the first action that costs the least, but for rounding
  SELECT *,
    LIST_POSITION(LIST_TRANSFORM("_risks", lambda risk: risk <= ("_least" + 1e-12 * ABS("_least"))), TRUE) AS "_action"
  FROM "least_risk"
), "action" AS (  -- its name, and what the next best action would cost
  SELECT "decision".*,
    "_cost_actions"["_action"] AS "_action_name",
    ABS((LIST_MIN(LIST_FILTER("_risks", lambda risk, place: place <> "_action")) - "_least")) AS "_saving"
  FROM "decision"
  CROSS JOIN "cost_actions_folded"
)
SELECT "sky",
  "wind",
  "heat",
  "y",
  CASE "_choice" WHEN 0 THEN 'stay' WHEN 1 THEN 'walk' END AS "prediction",
  1.0e0 / ("_odds_stay" + "_odds_walk") AS "confidence",
  CASE WHEN "_best" IS NOT NULL THEN CASE WHEN ABS(CASE "_positive_class" WHEN 0 THEN "_score_stay" - "_score_walk" WHEN 1 THEN "_score_walk" - "_score_stay" END) > 1e+190 THEN SIGN(CASE "_positive_class" WHEN 0 THEN "_score_stay" - "_score_walk" WHEN 1 THEN "_score_walk" - "_score_stay" END) * CAST('Infinity' AS DOUBLE) ELSE CASE "_positive_class" WHEN 0 THEN "_score_stay" - "_score_walk" WHEN 1 THEN "_score_walk" - "_score_stay" END END END AS "log_odds",
  "_odds_stay" / ("_odds_stay" + "_odds_walk") AS "p_stay",
  "_odds_walk" / ("_odds_stay" + "_odds_walk") AS "p_walk",
  "_action_name" AS "action",
  "_least" AS "expected_cost",
  "_saving" AS "saving"
FROM "action"
