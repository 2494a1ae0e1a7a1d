-- The rows of each class that have a text.
texts AS (
    SELECT segment, feature, class, COALESCE(value, 0) AS n
    FROM features CROSS JOIN classes
    LEFT JOIN (SELECT segment, feature, class, value FROM counts WHERE statistic = 'count' AND level IS NULL) AS filled
        USING (segment, feature, class)
    WHERE distribution = 'word_presence'
),
-- Those that hold each word, and those that lack it. Fractional weights can leave a trace where none does.
word_rows AS (
    SELECT segment, feature, level, class, MAX(filled) AS n, SUM(value) AS holding,
        CASE WHEN MAX(filled) - SUM(value) > 1e-11 * MAX(filled) THEN MAX(filled) - SUM(value) ELSE 0 END AS lacking
    FROM (
        SELECT segment, feature, level, class, n AS filled, 0e0 AS value
        FROM known_words JOIN texts USING (segment, feature)
        UNION ALL
        SELECT segment, feature, level, class, NULL, value FROM counts WHERE statistic = 'rows_with'
    ) AS padded
    GROUP BY segment, feature, level, class
    HAVING MAX(filled) IS NOT NULL
),
-- Laplace: P(present | class) = (holding + α) / (n + 2α), and likewise P(absent | class).
presence_probabilities AS (
    SELECT segment, feature, level, class,
        COALESCE((holding + smoothing) / NULLIF(n + 2 * smoothing, 0), 5e-1) AS present,
        COALESCE((lacking + smoothing) / NULLIF(n + 2 * smoothing, 0), 5e-1) AS absent
    FROM word_rows CROSS JOIN options
),
-- For an absent word ln 0 is -1e7, which is small enough to cancel when the word is there.
presence_logs AS (
    SELECT segment, feature, level, class,
        CASE WHEN present > 0 THEN LN(present) ELSE -1e200 END AS log_present,
        CASE WHEN absent > 0 THEN LN(absent) ELSE -1e7 END AS log_absent
    FROM presence_probabilities
),
-- A row starts from all words being absent, and each word that it holds adds its log odds.
word_presence_parameters AS (
    SELECT segment, 'log_probability' AS statistic, feature, level, class, log_present AS value FROM presence_logs
    UNION ALL
    SELECT segment, 'log_odds', feature, level, class, log_present - log_absent FROM presence_logs
    UNION ALL
    SELECT segment, 'log_absence', feature, NULL, class, COALESCE(SUM(log_absent), 0)
    FROM texts LEFT JOIN presence_logs USING (segment, feature, class)
    GROUP BY segment, feature, class
)
