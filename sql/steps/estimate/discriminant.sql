-- Each class's columns, beside what the inversion found of them.
swept_columns AS (
    SELECT segment, owner, class, feature, variance, overall_variance, residual, kind
    FROM variances JOIN pivots USING (segment, owner, feature) CROSS JOIN options
),
-- In qda, a column that varies over all must vary freely within each class.
singular AS (
    SELECT segment, 'singular' AS statistic, feature, class, 1e0 AS value FROM swept_columns
    WHERE kind = 'qda' AND overall_variance > 0 AND residual = 0
),
-- Σ⁻¹, in the columns' own units again, with the second column's distance from the overall mean.
precisions AS (
    SELECT a.segment, a.owner, a.class, kind, a.feature, feature2,
        a.location - a.overall_mean AS distance, b.location - b.overall_mean AS distance2,
        CASE WHEN value = 0 THEN 0 ELSE value / SQRT(a.variance) / SQRT(b.variance) END AS entry
    FROM inverses
    JOIN variances AS a ON a.segment = inverses.segment AND a.owner = inverses.owner AND a.feature = inverses.feature
    JOIN variances AS b ON b.segment = a.segment AND b.class = a.class AND b.feature = feature2
    CROSS JOIN options
),
-- lda is linear about the overall mean μ: the coefficients of class k are Σ⁻¹ (μₖ − μ).
coefficients AS (
    SELECT segment, class, feature, distance, SUM(entry * distance2) AS coefficient FROM precisions
    WHERE kind = 'lda'
    GROUP BY segment, class, feature, distance
),
discriminant_parameters AS (
    SELECT segment, 'precision' AS statistic, feature, feature2, CASE WHEN kind = 'qda' THEN class END AS class,
        entry AS value
    FROM precisions WHERE class = owner AND feature <= feature2
    UNION ALL
    SELECT segment, 'used', feature, NULL, NULL, SIGN(MIN(residual)) FROM swept_columns GROUP BY segment, feature
    UNION ALL
    SELECT segment, 'origin', feature, NULL, NULL, overall_mean FROM variances CROSS JOIN options
    WHERE kind = 'lda' AND class = owner
    UNION ALL
    SELECT segment, 'coefficient', feature, NULL, class, coefficient FROM coefficients
    UNION ALL
    -- lda: −½ (μₖ − μ)ᵀ Σ⁻¹ (μₖ − μ)
    SELECT segment, 'offset', NULL, NULL, class, -SUM(distance * coefficient) / 2 FROM coefficients
    GROUP BY segment, class
    UNION ALL
    -- qda: −½ ln det Σₖ, where the determinant is the product of the variances that the sweep left.
    SELECT segment, 'offset', NULL, NULL, class,
        -SUM(CASE WHEN residual > 0 THEN LN(residual) + LN(variance) ELSE 0 END) / 2
    FROM swept_columns WHERE kind = 'qda'
    GROUP BY segment, class
)
