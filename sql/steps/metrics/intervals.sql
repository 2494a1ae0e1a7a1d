-- The lots are independent, so their squared deviations add up to the variance of a metric.
standard_errors AS (
    SELECT group_key, metric, CAST(COUNT(*) - 1 AS DOUBLE) AS freedom,
        SQRT(SUM(deviation * deviation) * COUNT(*) / (COUNT(*) - 1)) AS standard_error
    FROM (SELECT group_key, metric, SUM(deviation) AS deviation FROM deviations GROUP BY group_key, metric, lot) AS lots
    GROUP BY group_key, metric
    HAVING COUNT(*) > 1
),
-- Half of a 95 percent interval. The factor is Student's t, by its series in 1 / degrees of freedom.
margins AS (
    SELECT group_key, metric, standard_error
        * (1.95996e0 + (2.3723e0 + (2.8225e0 + (2.5558e0 + 1.5895e0 / freedom) / freedom) / freedom) / freedom) AS margin
    FROM standard_errors
),
-- Each figure, with its interval if it has one. An interval ends where the metric's own range does.
metrics AS (
    SELECT group_key, metric, item, value,
        CASE WHEN metric IN ('accuracy', 'auc', 'log_loss') AND value - margin < 0 THEN 0e0 ELSE value - margin END AS low,
        CASE WHEN metric IN ('accuracy', 'auc') AND value + margin > 1 THEN 1e0 ELSE value + margin END AS high
    FROM figures LEFT JOIN margins USING (group_key, metric)
)
