-- The rows of each class that have a value, and the sum of their values.
event_counts AS (
    SELECT segment, feature, class,
        SUM(CASE WHEN statistic = 'count' THEN value ELSE 0 END) AS n,
        SUM(CASE WHEN statistic = 'sum' THEN value ELSE 0 END) AS events
    FROM features CROSS JOIN classes LEFT JOIN counts USING (segment, feature, class)
    WHERE distribution = 'poisson'
    GROUP BY segment, feature, class
),
-- λ = (Σx + α) / n. A class with no values takes the overall rate, or 1 if there is none.
rates AS (
    SELECT segment, feature, class, COALESCE(
        (events + smoothing) / NULLIF(n, 0),
        (SUM(events) OVER (PARTITION BY segment, feature) + smoothing)
            / NULLIF(SUM(n) OVER (PARTITION BY segment, feature), 0),
        1) AS rate
    FROM event_counts CROSS JOIN options
),
poisson_parameters AS (
    SELECT segment, 'rate' AS statistic, feature, class, rate AS value FROM rates
    UNION ALL
    SELECT segment, 'log_rate', feature, class, CASE WHEN rate > 0 THEN LN(rate) ELSE -1e200 END FROM rates
)
