-- The sum of each standardised number z in each class, and its mean, which one row pulls toward the overall mean.
block_means AS (
    SELECT segment, class, feature, n, total,
        (total + row_weight * SUM(total) OVER (PARTITION BY segment, feature) / SUM(n) OVER (PARTITION BY segment, feature))
            / (n + row_weight) AS mean,
        2 * row_weight * COUNT(*) OVER (PARTITION BY segment, class) AS borrowed_rows
    FROM (
        SELECT segment, class, feature, n, COALESCE(value, 0e0) AS total
        FROM classes CROSS JOIN block_features
        LEFT JOIN (SELECT segment, class, feature, value FROM counts WHERE statistic = 'block_sum') AS sums
            USING (segment, class, feature)
    ) AS totals
    CROSS JOIN options
),
-- Σ(z − μ)(z₂ − μ₂) in each class, for both triangles. Shrinkage scales it down off the diagonal.
block_scatters AS (
    SELECT a.segment, a.class, a.feature, b.feature AS feature2, a.n, a.borrowed_rows,
        (COALESCE(product, 0e0) - a.total * b.total / a.n)
            * CASE WHEN a.feature = b.feature THEN 1e0 ELSE 1 - shrinkage END AS scatter
    FROM block_means AS a
    JOIN block_means AS b ON b.segment = a.segment AND b.class = a.class
    LEFT JOIN (
        SELECT segment, class, feature AS earlier, feature2 AS later, value AS product FROM counts
        WHERE statistic = 'block_product'
    ) AS pair ON pair.segment = a.segment AND pair.class = a.class
        AND earlier = LEAST(a.feature, b.feature) AND later = GREATEST(a.feature, b.feature)
    CROSS JOIN options
),
-- The covariance of all classes together. The ridge on its diagonal keeps it invertible when columns repeat each other.
pooled_covariances AS (
    SELECT segment, class, feature, feature2, n, borrowed_rows, scatter,
        SUM(scatter) OVER (PARTITION BY segment, feature, feature2) / SUM(n) OVER (PARTITION BY segment, feature, feature2)
            + CASE WHEN feature = feature2 THEN 1e-4 ELSE 0e0 END AS pooled,
        ROW_NUMBER() OVER (PARTITION BY segment, feature, feature2 ORDER BY class ASC) AS place
    FROM block_scatters
),
-- The matrices to invert: the pooled one, whose owner is blank, and one for each class. A class borrows twice as many
-- rows of the pooled covariance as there are columns. That brings little of the ridge to a large class, so it gets its own.
block_covariances AS (
    SELECT segment, CASE term WHEN 'pooled' THEN '' ELSE '=' || class END AS owner, feature, feature2,
        CASE term WHEN 'pooled' THEN pooled ELSE (scatter + borrowed_rows * pooled) / (n + borrowed_rows) END
            + CASE WHEN feature = feature2 THEN 1e-6 ELSE 0e0 END AS value
    FROM pooled_covariances
    CROSS JOIN (SELECT term FROM term_weights WHERE term IN ('pooled', 'per class') AND weight > 0) AS blocks
    WHERE term = 'per class' OR place = 1
)
