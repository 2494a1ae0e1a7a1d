-- The mean and the standard deviation of each column of numbers, over all the classes.
pooled_moments AS (
    SELECT feature, mean, SQRT(SUM(scatter + n * (class_mean - mean) * (class_mean - mean)) / SUM(n)) AS deviation
    FROM (
        SELECT feature, n, mean AS class_mean, scatter,
            SUM(n * mean) OVER (PARTITION BY feature) / SUM(n) OVER (PARTITION BY feature) AS mean
        FROM reference_moments WHERE n > 0
    ) AS class_moments
    GROUP BY feature, mean
),
-- A model does not store a column's extremes. But at most 1% of its rows lie 10 standard deviations out (Chebyshev),
-- or above 100 times the mean of a count (Markov). And if the bins' least values have the column's mean, every row has
-- the least value of its bin.
reference_bounds AS (
    SELECT feature, mean - reach AS lowest, mean + reach AS highest
    FROM (
        SELECT feature, mean,
            CASE WHEN ABS(mean - mean_low) <= 1e-12 * ABS(mean) THEN 0 ELSE COALESCE(10 * deviation, 99 * mean) END AS reach
        FROM pooled_moments JOIN (
            SELECT feature, SUM(n * low) / NULLIF(SUM(n), 0) AS mean_low FROM reference_ranges GROUP BY feature
        ) AS lows USING (feature)
    ) AS reaches
)
