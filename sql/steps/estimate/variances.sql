-- Each column's n, mean μ and scatter Σ(x − μ)² in each class.
moments AS (
    SELECT segment, feature, class,
        SUM(CASE WHEN statistic = 'count' THEN value ELSE 0 END) AS n,
        SUM(CASE WHEN statistic = 'mean' THEN value ELSE 0 END) AS mean,
        SUM(CASE WHEN statistic = 'scatter' AND feature2 = feature THEN value ELSE 0 END) AS scatter,
        SUM(CASE WHEN statistic = 'rounding' THEN value ELSE 0 END) AS rounding
    FROM features CROSS JOIN classes LEFT JOIN counts USING (segment, feature, class)
    WHERE distribution = 'gaussian'
    GROUP BY segment, feature, class
),
-- A scatter within the rounding of the values, n (4εμ)², is that of a constant. Means are taken about the largest
-- class's, so that equal ones stay exactly equal.
class_moments AS (
    SELECT segment, feature, class, n, mean, rounding,
        CASE WHEN scatter > rounding + n * POWER(8.881784197001252e-16 * mean, 2) THEN scatter ELSE 0 END AS scatter,
        FIRST_VALUE(mean) OVER (PARTITION BY segment, feature ORDER BY n DESC, mean ASC) AS anchor
    FROM moments
),
-- Beside each class, the same over all classes. The total scatter is that within the classes, plus that between them.
overall_moments AS (
    SELECT segment, feature, class, n, mean, scatter, rounding, overall_n, k, overall_rounding, within,
        anchor + COALESCE(offsets / NULLIF(overall_n, 0), 0) AS overall_mean,
        squares - COALESCE(POWER(offsets, 2) / NULLIF(overall_n, 0), 0) AS total
    FROM (
        SELECT segment, feature, class, n, mean, scatter, rounding, anchor,
            SUM(n) OVER (PARTITION BY segment, feature) AS overall_n,
            SUM(CASE WHEN n > 0 THEN 1 ELSE 0 END) OVER (PARTITION BY segment, feature) AS k,
            SUM(rounding) OVER (PARTITION BY segment, feature) AS overall_rounding,
            SUM(scatter) OVER (PARTITION BY segment, feature) AS within,
            SUM(n * (mean - anchor)) OVER (PARTITION BY segment, feature) AS offsets,
            SUM(scatter + n * POWER(mean - anchor, 2)) OVER (PARTITION BY segment, feature) AS squares
        FROM class_moments
    ) AS sums
),
-- What a variance is measured on: in lda all the classes together, and otherwise one.
spreads AS (
    SELECT segment, feature, class, overall_mean,
        CASE WHEN n > 0 THEN mean ELSE overall_mean END AS location,
        CASE WHEN total > overall_rounding + overall_n * POWER(8.881784197001252e-16 * overall_mean, 2)
            THEN total / overall_n ELSE 0 END AS overall_variance,
        CASE WHEN kind = 'lda' THEN within ELSE scatter END AS scatter,
        CASE WHEN kind = 'lda' THEN overall_n ELSE n END AS n,
        CASE WHEN kind = 'lda' THEN overall_n - unbiased * k ELSE n - unbiased END AS divisor
    FROM overall_moments CROSS JOIN options
),
-- σ² = scatter / divisor. The overall variance over n + 1 stands in for zero, except in qda without shrinkage.
variances AS (
    SELECT segment, feature, class, location, overall_mean, overall_variance,
        CASE WHEN scatter > 0 AND divisor > 0 THEN divisor END AS divisor,
        CASE WHEN overall_variance = 0 THEN 0
             WHEN scatter > 0 AND divisor > 0 THEN scatter / divisor
             WHEN kind = 'qda' AND shrinkage = 0 AND n > 0 THEN 0
             ELSE overall_variance / (n + 1) END AS variance,
        -- The class under which its covariance matrix is kept: in lda, one for all.
        CASE WHEN kind = 'lda' THEN MIN(class) OVER (PARTITION BY segment) ELSE class END AS owner
    FROM spreads CROSS JOIN options
)
