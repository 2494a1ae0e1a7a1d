-- The terms of each gaussian column on its own. They are all zero for a constant or redundant column.
gaussian_rows AS (
    SELECT unnest(['location', 'variance', 'log_normaliser', 'curvature']) AS statistic, feature, class,
        unnest(CASE WHEN variance > 0 AND is_used IS NOT false
            THEN [location, variance, -0.5 * ln(variance), 0.5 / variance] ELSE [location, 0, 0, 0] END) AS value
    FROM variances LEFT JOIN used_columns USING (feature)
    UNION ALL BY NAME
    SELECT DISTINCT 'limit' AS statistic, feature, abs(overall_mean) + 1e12 * sqrt(overall_variance) AS value
    FROM variances
    UNION ALL BY NAME SELECT 'mean' AS statistic, feature, class, mean AS value FROM moments
    UNION ALL BY NAME SELECT 'scatter' AS statistic, feature, feature2, class, scatter AS value FROM scatters
),
