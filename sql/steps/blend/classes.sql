-- The rows of each class, in every segment and not only in those where it was seen.
padded_classes AS (
    SELECT segment, class, SUM(value) AS n
    FROM (
        SELECT segment, class, value FROM unpadded_counts WHERE statistic = 'count' AND feature IS NULL
        UNION ALL
        SELECT segment, class, 0e0
        FROM (SELECT DISTINCT segment FROM unpadded_counts) AS segments
        CROSS JOIN (SELECT DISTINCT class FROM unpadded_counts WHERE class IS NOT NULL) AS every_class
    ) AS padded
    GROUP BY segment, class
),
-- A blend rules no class out. A segment that lacks one is estimated as if it had half a row of it.
counts AS (
    SELECT segment, statistic, feature, level, feature2, class, value FROM unpadded_counts
    UNION ALL
    SELECT segment, 'count', NULL, NULL, NULL, class, row_weight / 2 FROM padded_classes CROSS JOIN options
    WHERE n = 0 AND kind = 'blend'
)
