-- The rows of each level or bin.
table_counts AS (
    SELECT segment, feature, level, class, value FROM counts
    WHERE statistic IN ('count', 'bin_count') AND level IS NOT NULL
),
-- The levels that were seen, and the bins and answers that exist even if they were not.
table_levels AS (
    SELECT DISTINCT segment, feature, level
    FROM (
        SELECT segment, feature, level FROM table_counts
        UNION ALL
        SELECT segment, feature, level FROM given_levels CROSS JOIN classes
    ) AS levels
),
-- A count for every level and class, zeros included. The level NULL is a gap: the rows that no other level has.
table_cells AS (
    SELECT segment, feature, level, class, SUM(value) AS n
    FROM (
        SELECT segment, feature, CASE WHEN sign > 0 THEN level END AS level, class, sign * value AS value
        FROM table_counts CROSS JOIN (SELECT 1 AS sign UNION ALL SELECT -1) AS signs
        UNION ALL
        SELECT segment, feature, NULL, class, n FROM term_weights CROSS JOIN classes WHERE term = 'table'
        UNION ALL
        SELECT segment, feature, level, class, 0e0 FROM table_levels JOIN classes USING (segment)
    ) AS padded
    GROUP BY segment, feature, level, class
),
-- A coarser table of a number pools its neighbouring bins, in 3 or in 8 runs.
bin_pools AS (
    SELECT feature, term, level, CAST(FLOOR(
        (ROW_NUMBER() OVER (PARTITION BY feature, term ORDER BY LENGTH(level) ASC, level ASC) - 1e0)
        * CASE term WHEN '3 bins' THEN 3 ELSE 8 END / COUNT(*) OVER (PARTITION BY feature, term)) AS BIGINT) AS pool
    FROM given_levels JOIN term_weights USING (feature)
    WHERE term IN ('3 bins', '8 bins')
),
-- Each cell of each table, with the rows of its pool: those of its class, and those of all classes.
pooled_cells AS (
    SELECT segment, feature, term, weight, level, class,
        SUM(n) OVER (PARTITION BY segment, feature, term, pool, unpooled, class) AS observed,
        SUM(n) OVER (PARTITION BY segment, feature, term, pool, unpooled) AS level_rows
    FROM (
        SELECT segment, feature, term, weight, level, class, n, pool, CASE WHEN pool IS NULL THEN level END AS unpooled
        FROM table_cells JOIN term_weights USING (feature) LEFT JOIN bin_pools USING (feature, term, level)
        WHERE term IN ('table', '3 bins', '8 bins')
    ) AS cells
),
-- ln P(level | class) / P(level) = ln (observed + α) / (expected + α), where the expected rows are those that the
-- class would have if the level told nothing. So a rare level leans to no class, and a rare class is not ruled out.
table_terms AS (
    SELECT segment, feature, term, weight, level, class,
        LN((GREATEST(observed, 0e0) + smoothing) / (GREATEST(level_rows, 0e0) * n / total + smoothing)) AS evidence
    FROM pooled_cells
    JOIN (SELECT segment, class, n, SUM(n) OVER (PARTITION BY segment) AS total FROM classes) AS shares
        USING (segment, class)
    CROSS JOIN options
    WHERE level IS NOT NULL OR level_rows > 1e-9 * total
),
-- A gap is stored as the level (missing), in more parentheses if a real level has that text.
gap_levels AS (
    SELECT feature, CASE MAX(CASE level WHEN '(missing)' THEN 1 ELSE 0 END)
        * (1 + MAX(CASE level WHEN '((missing))' THEN 1 ELSE 0 END))
        WHEN 0 THEN '(missing)' WHEN 1 THEN '((missing))' ELSE '(((missing)))' END AS gap_level
    FROM table_counts GROUP BY feature
),
-- The weighted tables of a column fold into one.
table_parameters AS (
    SELECT segment, 'weight' AS statistic, feature, COALESCE(level, gap_level, '(missing)') AS level, class, value
    FROM (
        SELECT segment, feature, level, class, SUM(weight * evidence) AS value FROM table_terms
        GROUP BY segment, feature, level, class
    ) AS folded
    LEFT JOIN gap_levels USING (feature)
)
