-- poisson and multinomial.
count_estimates AS MATERIALIZED (
    SELECT feature, type, class, total, {{ smoothed_share('total', 'type, class') }} AS share,
        -- A class with no values takes the overall rate.
        coalesce((total + alpha) / n, (sum(total) OVER overall + alpha) / sum(n) OVER overall, 1) AS rate
    FROM feature_columns CROSS JOIN classes
    LEFT JOIN (SELECT feature, class, n, total FROM totals) USING (feature, class), settings
    WHERE type IN ('poisson', 'multinomial')
    WINDOW overall AS (PARTITION BY feature)
),
count_rows AS (
    SELECT 'count' AS statistic, feature, class, n AS value FROM totals
    UNION ALL SELECT 'sum', feature, class, total FROM count_estimates
    UNION ALL SELECT 'rate', feature, class, rate FROM count_estimates WHERE type = 'poisson'
    UNION ALL SELECT 'log_rate', feature, class, {{ safe_ln('rate') }} FROM count_estimates WHERE type = 'poisson'
    UNION ALL
    SELECT 'log_probability', feature, class, {{ safe_ln('share') }} FROM count_estimates WHERE type = 'multinomial'
),
