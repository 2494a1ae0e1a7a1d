-- categorical, bernoulli and binned: (count + α) / (n + αV).
level_counts AS MATERIALIZED (
    SELECT feature, class, counted_as AS level, fsum(n) AS n
    FROM (
        SELECT feature, class, n, CASE type
            WHEN 'categorical' THEN level
            WHEN 'bernoulli' THEN {{ as_boolean('level') }}
            WHEN 'binned' THEN {{ as_bin('x', 'edges') }} END AS counted_as
        FROM tallies LEFT JOIN bin_edges USING (feature))
    WHERE counted_as IS NOT NULL GROUP BY ALL
),
known_levels AS (
    SELECT feature, level FROM level_counts
    UNION SELECT feature, unnest(['false', 'true']) FROM feature_columns WHERE type = 'bernoulli'
    UNION SELECT feature, unnest(range(len(edges) + 1))::VARCHAR FROM bin_edges
),
level_rows AS (
    SELECT 'count' AS statistic, feature, level, class, n AS value FROM level_counts
    UNION ALL
    SELECT 'log_probability', feature, level, class, {{ safe_ln('p') }}
    FROM (
        SELECT feature, level, class, {{ smoothed_share('n', 'feature, class') }} AS p
        FROM known_levels CROSS JOIN classes LEFT JOIN level_counts USING (feature, level, class), settings)
),
