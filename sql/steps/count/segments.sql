-- The counts of all rows, and of each segment that has two classes of which the priors allow one.
fittable_counts AS (
    SELECT segment, statistic, feature, level, feature2, class, value
    FROM (
        SELECT segment, statistic, feature, level, feature2, class, value,
            SUM(is_class) OVER (PARTITION BY segment) AS class_count,
            SUM(is_class * COALESCE(prior, 1e0)) OVER (PARTITION BY segment) AS allowed
        FROM (
            SELECT segment, statistic, feature, level, feature2, class, value, prior,
                CASE WHEN statistic = 'count' AND feature IS NULL THEN 1 ELSE 0 END AS is_class
            FROM every_count LEFT JOIN given_priors USING (class)
        ) AS marked
    ) AS sized
    WHERE segment NOT LIKE '%=%' OR (class_count > 1 AND allowed > 0)
)
