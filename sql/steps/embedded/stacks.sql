-- The rows of `results`, as one row of arrays for each vector or grid, over all the segments.
SELECT statistic, coalesce(feature, -1) AS feature, coalesce(feature2, -1) AS feature2, list(segment) AS segments,
    list(coalesce(level, -1)) AS levels, list(coalesce(class, -1)) AS classes, list(value) AS "values"
FROM (
    FROM results
    UNION ALL BY NAME
    SELECT 0 AS feature, 0 AS feature2, 0 AS level, 0 AS class WHERE false)
GROUP BY statistic, feature, feature2, level IS NULL
