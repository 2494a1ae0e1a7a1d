-- Each metric's value, for each group.
figures AS (
    SELECT group_key, metric, 0 AS item, SUM(total) / SUM(n) AS value FROM lot_sums GROUP BY group_key, metric
    UNION ALL
    SELECT group_key, metric, item, value FROM other_figures
),
-- How far the rows of each lot pull a metric from its value. Where the classes are weighted to given base rates,
-- their shares are not left to chance, so each row is compared with the mean of its own class.
deviations AS (
    SELECT group_key, metric, lot, (total - n * (SUM(total) OVER (PARTITION BY group_key, metric, stratum)
        / SUM(n) OVER (PARTITION BY group_key, metric, stratum)))
        / SUM(n) OVER (PARTITION BY group_key, metric) AS deviation
    FROM (
        SELECT group_key, metric, lot, actual * has_base_rates AS stratum, SUM(n) AS n, SUM(total) AS total
        FROM lot_sums CROSS JOIN judging
        WHERE metric IN ('accuracy', 'log_loss', 'mean_cost', 'mean_saving')
        GROUP BY 1, 2, 3, 4
    ) AS strata
    UNION ALL
    SELECT group_key, 'auc', lot, deviation FROM auc_deviations
)
