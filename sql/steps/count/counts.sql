-- What the scans found, added up. A segment's rows count for that segment, and for the model of all rows.
summed_cells AS (
    SELECT segment, statistic, feature, level, feature2, class,
        CASE WHEN statistic = 'origin' THEN MAX(value) ELSE SUM(value) END AS value
    FROM (
        SELECT CASE WHEN is_own = 1 THEN part || '=' || segment_name ELSE part END AS segment,
            statistic, feature, level, feature2, class, value
        FROM cells CROSS JOIN (SELECT 0 AS is_own UNION ALL SELECT 1) AS copies
        WHERE CASE WHEN is_own = 1 THEN segment_name IS NOT NULL ELSE in_whole = 1 END
    ) AS filed
    GROUP BY segment, statistic, feature, level, feature2, class
),
-- A measurement x was summed as its distance d = x − origin.
distance_sums AS (
    SELECT segment, feature, class,
        SUM(CASE WHEN statistic = 'count' THEN value ELSE 0 END) AS n,
        SUM(CASE WHEN statistic = 'origin' THEN value ELSE 0 END) AS origin,
        SUM(CASE WHEN statistic = 'distance' THEN value END) AS total
    FROM summed_cells WHERE statistic IN ('count', 'origin', 'distance') AND level IS NULL
    GROUP BY segment, feature, class
    HAVING SUM(CASE WHEN statistic = 'count' THEN value ELSE 0 END) > 0
),
-- The counts of a model's table. Zeros are left out.
every_count AS (
    SELECT segment, statistic, feature, level, feature2, class, value
    FROM (
        SELECT segment, statistic, feature, level, feature2, class, value FROM summed_cells
        WHERE statistic NOT IN ('origin', 'distance', 'product', 'histogram')
        UNION ALL
        SELECT segment, 'mean', feature, NULL, NULL, class, origin + total / n FROM distance_sums
        UNION ALL
        -- The scatter of a pair is Σd·d₂ − Σd·Σd₂ / n.
        SELECT pair.segment, 'scatter', pair.feature, NULL, feature2, pair.class, value - a.total / a.n * b.total
        FROM summed_cells AS pair
        JOIN distance_sums AS a ON a.segment = pair.segment AND a.feature = pair.feature AND a.class = pair.class
        JOIN distance_sums AS b ON b.segment = pair.segment AND b.feature = feature2 AND b.class = pair.class
        WHERE statistic = 'product'
        UNION ALL
        -- A histogram may be that of a sample, so it is scaled to all the rows that have a value.
        SELECT segment, statistic, feature, level, NULL, CAST(NULL AS VARCHAR),
            value * (filled / SUM(value) OVER (PARTITION BY segment, feature))
        FROM summed_cells
        JOIN (SELECT segment, feature, SUM(n) AS filled FROM distance_sums GROUP BY segment, feature) AS sizes
            USING (segment, feature)
        WHERE statistic = 'histogram'
    ) AS derived
    WHERE value <> 0
)
