-- A column that is constant, or that follows from those before it, has no variance and adds nothing.
used_variances AS (
    SELECT segment, feature, class, location, CASE WHEN residual = 0 THEN 0 ELSE variance END AS variance
    FROM variances LEFT JOIN pivots USING (segment, owner, feature)
),
-- ln N(x; μ, σ²) = −½ ln σ² − (x − μ)² / 2σ², but for a constant. Values are clamped to a limit that is far past
-- any real one, yet where the classes' squares still differ.
gaussian_parameters AS (
    SELECT segment, statistic, feature, class,
        CASE WHEN statistic = 'location' THEN location
             WHEN variance = 0 THEN 0
             WHEN statistic = 'variance' THEN variance
             WHEN statistic = 'log_normaliser' THEN -LN(variance) / 2
             ELSE 5e-1 / variance END AS value
    FROM used_variances CROSS JOIN (
        SELECT 'location' AS statistic UNION ALL SELECT 'variance' UNION ALL SELECT 'log_normaliser'
        UNION ALL SELECT 'curvature'
    ) AS wanted
    UNION ALL
    SELECT segment, 'limit', feature, NULL, MAX(ABS(overall_mean) + 1e12 * SQRT(overall_variance))
    FROM variances GROUP BY segment, feature
)
