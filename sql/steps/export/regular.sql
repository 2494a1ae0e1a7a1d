-- A segment with a singular covariance is left to the model of all rows.
regular_parameters AS (
    SELECT segment, statistic, feature, level, feature2, class, value
    FROM (
        SELECT *, SUM(CASE WHEN statistic = 'singular' THEN 1 ELSE 0 END) OVER (PARTITION BY segment) AS singular_count
        FROM every_parameter
    ) AS marked
    WHERE singular_count = 0
)
