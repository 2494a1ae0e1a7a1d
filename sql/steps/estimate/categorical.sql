-- The rows of a class that have a value, and the number of levels, V.
level_totals AS (
    SELECT segment, feature, class, SUM(n) AS total, COUNT(*) AS v
    FROM level_counts GROUP BY segment, feature, class
),
-- Laplace: P(level | class) = (count + α) / (total + αV). Where that is 0 / 0, the levels are equally likely.
level_probabilities AS (
    SELECT segment, feature, level, class, COALESCE((n + smoothing) / NULLIF(total + smoothing * v, 0), 1e0 / v) AS p
    FROM level_counts JOIN level_totals USING (segment, feature, class) CROSS JOIN options
),
categorical_parameters AS (
    SELECT segment, 'log_probability' AS statistic, feature, level, class,
        CASE WHEN p > 0 THEN LN(p) ELSE -1e200 END AS value
    FROM level_probabilities
)
