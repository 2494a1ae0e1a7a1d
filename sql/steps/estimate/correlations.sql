-- The columns of each covariance matrix.
matrix_columns AS (
    SELECT segment, owner, feature, variance, divisor FROM variances CROSS JOIN options
    WHERE class = owner AND kind IN ('lda', 'qda')
),
-- Σ(x − μ)(x₂ − μ₂) over the classes that share a matrix.
cross_scatters AS (
    SELECT segment, owner, feature AS earlier, feature2 AS later, SUM(value) AS scatter
    FROM counts JOIN variances USING (segment, feature, class)
    WHERE statistic = 'scatter' AND feature < feature2
    GROUP BY segment, owner, feature, feature2
),
-- The covariance is (1 − shrinkage) scatter / divisor off the diagonal. It is inverted as correlations, so that
-- units never matter. A column whose variance was not measured correlates with none.
correlations AS (
    SELECT a.segment, a.owner, a.feature, b.feature AS feature2,
        CASE WHEN a.variance = 0 OR b.variance = 0 THEN 0
             WHEN a.feature = b.feature THEN 1
             WHEN a.divisor IS NULL OR b.divisor IS NULL THEN 0
             ELSE (1 - shrinkage) * COALESCE(scatter, 0) / a.divisor / SQRT(a.variance) / SQRT(b.variance) END AS value
    FROM matrix_columns AS a
    JOIN matrix_columns AS b ON b.segment = a.segment AND b.owner = a.owner
    LEFT JOIN cross_scatters AS pair ON pair.segment = a.segment AND pair.owner = a.owner
        AND earlier = LEAST(a.feature, b.feature) AND later = GREATEST(a.feature, b.feature)
    CROSS JOIN options
)
