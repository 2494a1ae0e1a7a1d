-- m: naive Bayes for y, as its table is when this runs. Written by sqlbayes for version 0, fitted 2026-01-31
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
), "loose_sky_terms" AS (  -- the same, whatever a level’s letter case and outer spaces
  SELECT "key", MAX("level") AS "_loose_level", MAX("stay") AS "_loose_stay", MAX("walk") AS "_loose_walk"
  FROM (
    SELECT *,
      REPLACE(NFC_NORMALIZE(LOWER(REGEXP_REPLACE("level", '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))), 'ς', 'σ') COLLATE "C" AS "key"
    FROM "sky_terms"
  ) AS "keyed"
  GROUP BY "key"
  HAVING COUNT(*) = 1
), "inputs_parameters" AS (  -- what inputs reads of the model, in one row
  SELECT MAX(CASE WHEN ("statistic" = 'limit' AND "feature" = 'wind') THEN "value" END) AS "_limit_wind"
  FROM "model"
  WHERE "level" IS NULL OR "statistic" = 'option'
), "inputs" AS (  -- the values that the model reads. The test against 1.8e308 makes NaN and infinity missing, and any lower limit keeps a wild number from overflowing
  SELECT "given".*,
    "sky" COLLATE "C" AS "_sky_level",
    CASE WHEN ABS("wind") <= "_limit_wind" THEN "wind"
      WHEN ABS("wind") <= 1.8e+308 THEN SIGN("wind") * "_limit_wind" END AS "_wind"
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
), "model_check" AS (  -- fails unless that table is intact, and has the kind, columns and classes that this query expects
  SELECT 1 AS "_model_check_passed"
  FROM (
    SELECT CASE WHEN NOT COALESCE((MAX(CASE WHEN "statistic" = 'shape' THEN "text" END) = 'affdb969f10c3f9460aa0e6d34e472bf' OR (MAX(CASE WHEN "statistic" = 'shape' THEN "text" END) = '9f75536743514e7becda534e2dcd18c4' AND SUM(CASE WHEN "statistic" = 'class' THEN 1 ELSE 0 END) = 2 AND SUM(CASE WHEN "statistic" = 'class' AND "class" IN ('stay', 'walk') THEN 1 ELSE 0 END) = 2)) AND MAX(CASE WHEN "statistic" = 'format' THEN "value" END) <= 2 AND COUNT(CASE WHEN "statistic" = 'storage' THEN "text" WHEN "statistic" = 'centre' THEN 'block' END) = 1 AND SUM(CASE WHEN (CASE WHEN "statistic" = 'storage' THEN "text" WHEN "statistic" = 'centre' THEN 'block' END || ':' || "feature") IN ('text:sky') THEN 1 ELSE 0 END) = 1, FALSE) THEN 'The model ''m'' has changed since this was made from it. Make the view or macro again.'
        WHEN NOT COALESCE(COUNT(*) = MAX(CASE WHEN "statistic" = 'checksum' THEN "value" END) + 1 AND MAX(CASE WHEN "statistic" = 'checksum' THEN "text" END) IN (CAST(SUM(CAST('0x' || MD5(CONCAT_WS(CHR(31), COALESCE("statistic", CHR(30)), COALESCE("feature", CHR(30)), COALESCE("level", CHR(30)), COALESCE("feature2", CHR(30)), COALESCE("level2", CHR(30)), COALESCE("class", CHR(30)), COALESCE(CAST("value" + 0 AS TEXT), CHR(30)), COALESCE("text", CHR(30))))[:15] AS BIGINT)) FILTER (WHERE (NOT ("statistic" = 'checksum'))) AS TEXT), 'rows'), FALSE) THEN 'The model ''m'' is damaged: its rows do not match its checksum. Fit or load it again.' END AS "complaint"
    FROM "model"
  ) AS "checked"
  WHERE CASE WHEN "complaint" IS NULL THEN TRUE ELSE ERROR(('sqlbayes: ' || "complaint")) END
), "scores" AS (  -- each class’s score = its intercept + a term per column. COALESCE makes a gap or an unseen value add 0
  SELECT "inputs".*,
    "_intercept_stay"
      + "_temperature" * (COALESCE(COALESCE("sky_terms"."stay", "loose_sky_terms"."_loose_stay"), 0)
        + COALESCE("_log_normaliser_wind_stay" - "_curvature_wind_stay" * ("_wind" - "_location_wind_stay") * ("_wind" - "_location_wind_stay"), 0)) AS "_score_stay",
    "_intercept_walk"
      + "_temperature" * (COALESCE(COALESCE("sky_terms"."walk", "loose_sky_terms"."_loose_walk"), 0)
        + COALESCE("_log_normaliser_wind_walk" - "_curvature_wind_walk" * ("_wind" - "_location_wind_walk") * ("_wind" - "_location_wind_walk"), 0)) AS "_score_walk",
    "_positive" AS "_positive_class"
  FROM "inputs"
  LEFT JOIN "sky_terms" ON "sky_terms"."level" = "_sky_level"
  LEFT JOIN "loose_sky_terms" ON "loose_sky_terms"."key" = (CASE WHEN "sky_terms"."level" IS NULL THEN REPLACE(NFC_NORMALIZE(LOWER(REGEXP_REPLACE("_sky_level", '^[\s\pZ]+|[\s\pZ]+$', '', 'g'))), 'ς', 'σ') COLLATE "C" END COLLATE "C")
  CROSS JOIN "scores_parameters"
  CROSS JOIN "model_check"
), "best" AS (  -- the highest score, or NULL if every class is ruled out. A score near -1e200 stands for ln 0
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
), "cost_classes" AS (  -- the classes of the model
  SELECT * FROM (VALUES
    ('stay' COLLATE "C"),
    ('walk' COLLATE "C")) AS "classes"("class")
), "cost_multipliers" AS (  -- the columns that times may name
  SELECT * FROM (VALUES
    ('')) AS "multipliers"("name")
), "cost_cells" AS (  -- The costs of each action and class. The lines for * stand in for every class that has no line of its own.
  SELECT "action", "actual" AS "class", "times", "cost" FROM "cost_entries"
  UNION ALL
  SELECT "general"."action", "cost_classes"."class", "general"."times", "general"."cost"
  FROM "cost_entries" AS "general"
  CROSS JOIN "cost_classes"
  LEFT JOIN (SELECT DISTINCT "action", "actual" FROM "cost_entries") AS "own" ON "own"."action" = "general"."action" AND "own"."actual" = "cost_classes"."class"
  WHERE "general"."actual" = '*' AND "own"."actual" IS NULL
), "matched_entries" AS (  -- Each line, with the number of its copies, and the class and the column that it names if those exist.
  SELECT "action",
    "actual",
    "times",
    "cost",
    "class",
    "name",
    COUNT(*) OVER (PARTITION BY "action", "actual", "times") AS "copies",
    'the action "' || "action" || '" and the class "' || "actual" || '"' AS "line"
  FROM "cost_entries"
  LEFT JOIN "cost_classes" ON "cost_classes"."class" = "cost_entries"."actual"
  LEFT JOIN "cost_multipliers" ON "cost_multipliers"."name" = "cost_entries"."times"
), "missing_cells" AS (  -- Each action needs a line for every class, and one for every multiplier that its lines for * use.
  SELECT "needed"."action", "cost_classes"."class", "needed"."general_times"
  FROM (
    SELECT DISTINCT "action", CASE WHEN "actual" = '*' THEN "times" END AS "general_times" FROM "cost_entries"
  ) AS "needed"
  CROSS JOIN "cost_classes"
  LEFT JOIN "cost_cells" ON "cost_cells"."action" = "needed"."action" AND "cost_cells"."class" = "cost_classes"."class"
  GROUP BY "needed"."action", "cost_classes"."class", "needed"."general_times"
  HAVING MAX(CASE WHEN "cost_cells"."times" = COALESCE("needed"."general_times", "cost_cells"."times") THEN 1 ELSE 0 END) = 0
), "line_problems" AS (  -- What is wrong with the lines. A NULL problem is none.
  SELECT 1 AS "priority",
    CASE WHEN "action" IS NULL THEN 'A line of the costs has no action. Fill it in, or delete the line.'
      WHEN "actual" IS NULL THEN 'A cost of "' || "action" || '" has no actual. Give a class, or * for all.'
      WHEN "class" IS NULL AND "actual" <> '*' THEN 'The costs of the action "' || "action" || '" name "' || "actual" || '", which is not a class.'
      WHEN "name" IS NULL AND "times" <> '' THEN 'times in the costs names "' || "times" || '", which is not a numeric column of the scored rows.'
      WHEN "cost" IS NULL THEN 'The cost of ' || "line" || ' is missing or not a finite number. Fill it in.'
      WHEN "copies" > 1 THEN 'The costs have more than one line for ' || "line" || '. Keep one.' END AS "problem",
    CASE WHEN "class" IS NULL AND "actual" <> '*' THEN "actual" END AS "unknown_class",
    CASE WHEN "name" IS NULL AND "times" <> '' THEN "times" END AS "unknown_column"
  FROM "matched_entries"
  UNION ALL
  SELECT 2,
    CASE WHEN "general_times" IS NULL THEN 'The costs have no line for the action "' || "action" || '" and the class "' || "class" || '". Add one, or a line whose actual is *.'
      ELSE 'The action "' || "action" || '" and the class "' || "class" || '" have lines of their own, which replace ' || 'those for *, but lack their ' || CASE WHEN "general_times" = '' THEN 'fixed cost' ELSE 'cost times "' || "general_times" || '"' END || '. Add that line, with 0 if it does not apply.' END,
    NULL,
    NULL
  FROM "missing_cells"
), "cost_options" AS (  -- the names of the reject action and of the action with a capacity, or NULL
  SELECT CAST(NULL AS TEXT) AS "reject_name", CAST(NULL AS TEXT) AS "limited_name"
), "cost_actions" AS (  -- the actions in the cost table
  SELECT DISTINCT "action" FROM "cost_entries"
), "action_counts" AS (  -- How many actions there are, and whether the reject action and the action with a capacity are among them.
  SELECT COUNT(*) AS "actions",
    COUNT(CASE WHEN "action" = "reject_name" THEN 1 END) AS "named_reject",
    COUNT(CASE WHEN "action" = "limited_name" THEN 1 END) AS "named_limited"
  FROM "cost_actions"
  CROSS JOIN "cost_options"
), "action_problems" AS (  -- One row, with what is wrong with the actions, or NULL.
  SELECT 3 AS "priority",
    CASE WHEN "actions" = 0 THEN 'The costs have no lines. Give a cost for each action and class.'
      WHEN "named_reject" > 0 THEN 'There already is an action "' || "reject_name" || '". Give reject_action another name.'
      WHEN "named_limited" = 0 AND ("reject_name" IS NULL OR "reject_name" <> "limited_name") THEN 'capacity names the action "' || "limited_name" || '", which the costs lack.'
      WHEN "actions" = 1 AND "reject_name" IS NULL THEN 'The costs have no action but "' || "limited_name" || '" for the rows beyond its capacity. Add one.' END AS "problem",
    CASE WHEN "named_limited" = 0 AND "named_reject" = 0 THEN "limited_name" END AS "unknown_action"
  FROM "action_counts"
  CROSS JOIN "cost_options"
), "cost_check" AS (  -- fails with the reason if the cost table is invalid
  SELECT 1 AS "_cost_check_passed"
  FROM (
    SELECT MIN("problem") AS "complaint"
    FROM (
      SELECT "problem"
      FROM (
        SELECT "priority", "problem" FROM "line_problems"
        UNION ALL
        SELECT "priority", "problem" FROM "action_problems"
      ) AS "problems"
      WHERE "problem" IS NOT NULL
      ORDER BY "priority" ASC, "problem" ASC LIMIT 1
    ) AS "first_problem"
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
), "cost_spans" AS (  -- the first and the last line of each action
  SELECT "rank" AS "place", "action", MIN("place") AS "first", MAX("place") AS "final"
  FROM "cost_lines"
  GROUP BY "rank", "action"
), "cost_lines_folded" AS (  -- the lines as a list in one row, so that joining them does not multiply the scored rows
  SELECT LIST("_line_" ORDER BY "_line_"."place" ASC) AS "_cost_lines", MAX("times") <> '' AS "_cost_scaled"
  FROM "cost_lines" AS "_line_"
), "cost_spans_folded" AS (  -- the actions as a list in one row
  SELECT LIST("_line_" ORDER BY "_line_"."place" ASC) AS "_cost_lines_2",
    LIST("action" ORDER BY "place" ASC) AS "_cost_actions"
  FROM "cost_spans" AS "_line_"
), "risk" AS (  -- the expected cost of each action = probabilities × costs
  SELECT "posterior".*,
    LIST_TRANSFORM("_cost_lines", lambda "_line_": (("_line_"."cost_1" * "_odds_stay" + "_line_"."cost_2" * "_odds_walk") / ("_odds_stay" + "_odds_walk"))) AS "_risks"
  FROM "posterior"
  CROSS JOIN "cost_check"
  CROSS JOIN "cost_lines_folded"
  CROSS JOIN "cost_spans_folded"
), "least_risk" AS (  -- the least expected cost. It is NULL if a multiplier is missing
  SELECT *, CASE WHEN ("_odds_stay" + "_odds_walk") IS NOT NULL THEN LIST_MIN("_risks") END AS "_least"
  FROM "risk"
), "decision" AS (  -- the first action that costs the least. Costs within a relative 1e-12 differ only by rounding, and tie
  SELECT *,
    LIST_POSITION(LIST_TRANSFORM("_risks", lambda risk: risk <= ("_least" + 1e-12 * ABS("_least"))), TRUE) AS "_action"
  FROM "least_risk"
), "chosen_action" AS (  -- its name, and the expected cost of the next best action. 1e300 stands for one that is left out
  SELECT "decision".*,
    "_cost_actions"["_action"] AS "_action_name",
    LIST_MIN(LIST_FILTER("_risks", lambda risk, place: place <> "_action")) AS "_next_risk"
  FROM "decision"
  CROSS JOIN "cost_spans_folded"
), "not_inlined" AS (  -- keeps every row. Without this filter, DuckDB can take minutes to plan a GROUP BY of the result
  SELECT *
  FROM "chosen_action"
  WHERE RANDOM() < 2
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
  ABS(("_next_risk" - "_least")) AS "saving"
FROM "not_inlined"
