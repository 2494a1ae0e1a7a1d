-- Σx + α, for each column of the block and each class.
smoothed_sums AS (
    SELECT segment, feature, class, COALESCE(value, 0) + smoothing AS total
    FROM features CROSS JOIN classes CROSS JOIN options
    LEFT JOIN (SELECT segment, feature, class, value FROM counts WHERE statistic = 'sum') AS sums
        USING (segment, feature, class)
    WHERE distribution = 'multinomial'
),
-- P(column | class) is its share of the class's block. Where that is 0 / 0, the columns are equally likely.
column_probabilities AS (
    SELECT segment, feature, class, COALESCE(
        total / NULLIF(SUM(total) OVER (PARTITION BY segment, class), 0),
        1e0 / COUNT(*) OVER (PARTITION BY segment, class)) AS p
    FROM smoothed_sums
),
multinomial_parameters AS (
    SELECT segment, 'log_probability' AS statistic, feature, class,
        CASE WHEN p > 0 THEN LN(p) ELSE -1e200 END AS value
    FROM column_probabilities
)
