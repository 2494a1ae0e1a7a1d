-- The rows of each class, and how many would be wrong if every row were given the commonest class.
leak_classes AS (
    SELECT segment, class, value AS n, SUM(value) OVER (PARTITION BY segment) AS total,
        SUM(value) OVER (PARTITION BY segment) - MAX(value) OVER (PARTITION BY segment) AS blind_errors
    FROM counts WHERE statistic = 'count' AND feature IS NULL
),
-- The rows of each class by level or bin. A column that has neither counts as one level: having a value.
leak_levels AS (
    SELECT segment, feature, COALESCE(level, '') AS level, class, value
    FROM (
        SELECT segment, feature, level, class, value,
            MAX(CASE WHEN level IS NULL THEN 0 ELSE 1 END) OVER (PARTITION BY segment, feature) AS has_levels
        FROM counts WHERE statistic IN ('count', 'bin_count') AND feature IS NOT NULL
    ) AS filled
    WHERE level IS NOT NULL OR has_levels = 0
),
-- The rows of the commonest class in each level, and among the rows with a gap.
leak_votes AS (
    SELECT segment, feature, MAX(value) AS votes
    FROM (
        SELECT segment, feature, level, value FROM leak_levels
        UNION ALL
        SELECT segment, feature, NULL, MAX(n) - COALESCE(SUM(value), 0)
        FROM (SELECT DISTINCT segment, feature FROM leak_levels) AS leak_features
        JOIN leak_classes USING (segment) LEFT JOIN leak_levels USING (segment, feature, class)
        GROUP BY segment, feature, class
    ) AS cells
    GROUP BY segment, feature, level
),
-- Where nine in ten of a class's values lie, if they are about normal.
leak_ranges AS (
    SELECT segment, feature, class, n, mean - 1.65e0 * deviation AS low, mean + 1.65e0 * deviation AS high
    FROM (
        SELECT segment, feature, class, SUM(CASE WHEN statistic = 'count' THEN value ELSE 0 END) AS n,
            SUM(CASE WHEN statistic = 'mean' THEN value ELSE 0 END) AS mean,
            SQRT(GREATEST(SUM(CASE WHEN statistic = 'scatter' AND feature2 = feature THEN value ELSE 0 END), 0e0)
                / NULLIF(SUM(CASE WHEN statistic = 'count' THEN value ELSE 0 END), 0)) AS deviation
        FROM counts JOIN features USING (feature) WHERE distribution = 'gaussian' AND level IS NULL
        GROUP BY segment, feature, class
    ) AS class_moments
),
-- A column leaks if it alone removes nine in ten of the blind errors, or if no two classes' ranges overlap.
-- The first row of a level wins its own vote, so it is charged the blind rate. A few errors prove nothing either way.
leaks AS (
    SELECT DISTINCT segment, feature
    FROM (
        SELECT segment, feature, SUM(votes) AS right_rows, SUM(CASE WHEN votes > 0 THEN 1 ELSE 0 END) AS levels
        FROM leak_votes GROUP BY segment, feature
        UNION ALL
        SELECT segment, feature, SUM(n), 0
        FROM (
            SELECT segment, feature, n, low - LAG(high) OVER (PARTITION BY segment, feature ORDER BY low ASC) AS clearance
            FROM leak_ranges
        ) AS neighbours
        GROUP BY segment, feature
        HAVING MIN(clearance) > 0
    ) AS guesses
    JOIN (SELECT DISTINCT segment, total, blind_errors FROM leak_classes) AS sizes USING (segment)
    WHERE blind_errors >= 20 AND total - right_rows + levels * blind_errors / total <= 1e-1 * blind_errors
)
