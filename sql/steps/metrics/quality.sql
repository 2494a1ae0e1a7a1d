-- The sums behind each metric that is a mean over the rows. The Brier score of two classes counts one of them.
quality_sums AS (
    SELECT group_key, metric, actual, lot, n, CASE metric
        WHEN 'accuracy' THEN CASE WHEN actual = choice AND actual > 0 THEN n ELSE 0 END
        WHEN 'log_loss' THEN losses
        WHEN 'brier' THEN CASE WHEN class_count = 2 THEN squares / 2 ELSE squares END
        WHEN 'baseline_log_loss'
            THEN -n * LN(LEAST(GREATEST(COALESCE(prior, 0e0), 2.220446049250313e-16), 0.9999999999999998e0))
        WHEN 'top_accuracy' THEN in_top
        WHEN 'predicted' THEN positive_chances
        WHEN 'observed' THEN CASE WHEN actual = positive_class THEN n ELSE 0 END
        END AS total
    FROM outcomes CROSS JOIN judging CROSS JOIN (
        SELECT 'accuracy' AS metric UNION ALL SELECT 'log_loss' UNION ALL SELECT 'brier'
        UNION ALL SELECT 'baseline_log_loss' UNION ALL SELECT 'top_accuracy'
        UNION ALL SELECT 'predicted' UNION ALL SELECT 'observed'
    ) AS names
    LEFT JOIN class_priors ON class_priors.class = outcomes.actual
    WHERE class_count = 2 OR metric NOT IN ('predicted', 'observed')
),
-- The metrics that are not means over the rows.
quality_figures AS (
    SELECT group_key, 'rows' AS metric, 0 AS item, SUM(n) AS value FROM outcomes GROUP BY group_key
    UNION ALL
    SELECT group_key, metric, item, value FROM auc_figures
)
