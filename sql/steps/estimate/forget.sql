-- The rows of each class that have a value in each column.
filled_rows AS (
    SELECT segment, feature, class, SUM(value) AS filled FROM counts
    WHERE statistic = 'count' AND feature IS NOT NULL
    GROUP BY segment, feature, class
),
-- Signs that the forgotten rows were never learned, the plainest first.
overdrawn AS (
    SELECT segment, CASE WHEN feature IS NULL THEN 1 ELSE 2 END AS priority, 'values' AS cause, feature, level, class
    FROM added_counts WHERE value < 0 AND class IS NOT NULL AND statistic NOT IN ('block_sum', 'block_product')
    UNION ALL
    -- The rows that lack a value are a count too, though it is not stored.
    SELECT segment, 3, 'missing values', feature, NULL, class FROM filled_rows LEFT JOIN classes USING (segment, class)
    WHERE filled > COALESCE(n, 0) * (1 + 1e-6)
    UNION ALL
    -- So are those that lack a word.
    SELECT segment, 4, 'these texts', feature, NULL, class FROM counts LEFT JOIN filled_rows USING (segment, feature, class)
    WHERE statistic = 'rows_with' AND value > COALESCE(filled, 0) * (1 + 1e-6)
    UNION ALL
    SELECT segment, 5, 'such values', feature, NULL, class FROM moments WHERE scatter < -100 * rounding
),
-- Columns whose bound on rounding exceeds a millionth of the scatter.
imprecise AS (
    SELECT DISTINCT segment, feature FROM overall_moments
    WHERE n > 1 AND rounding > 1e-6 * CASE WHEN scatter > 0 THEN scatter ELSE total END
)
