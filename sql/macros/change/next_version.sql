-- The rows of a model that was changed by a batch of rows.
next_version AS (
    FROM recounted_rows
    UNION ALL BY NAME FROM model_rows
    WHERE statistic IN ('fitted_at', 'source', 'batch', 'race', 'leak') OR statistic = 'option' AND level = 'word_rule'
    UNION ALL BY NAME
    SELECT 'option' AS statistic, 'decay' AS level, nullif(past_decay * factor, 1) AS value
    FROM settings, parts WHERE part = 0
    UNION ALL BY NAME SELECT statistic, value + 1 AS value FROM model_rows WHERE statistic = 'version'
),
