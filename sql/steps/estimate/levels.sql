-- The levels that were seen, and those that exist even if they were not.
known_levels AS (
    SELECT segment, feature, level FROM counts WHERE statistic = 'count' AND level IS NOT NULL
    UNION ALL
    SELECT segment, feature, level FROM given_levels JOIN features USING (feature) CROSS JOIN classes
    WHERE distribution = 'categorical'
),
-- A count for every level and class, zeros included.
level_counts AS (
    SELECT segment, feature, level, class, SUM(value) AS n
    FROM (
        SELECT segment, feature, level, class, value FROM counts WHERE statistic = 'count' AND level IS NOT NULL
        UNION ALL
        SELECT segment, feature, level, class, 0
        FROM (SELECT DISTINCT segment, feature, level FROM known_levels) AS levels JOIN classes USING (segment)
    ) AS padded
    GROUP BY segment, feature, level, class
)
