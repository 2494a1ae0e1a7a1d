-- Quantile bins: the edges of binned columns, and the histograms that `drift` compares with.
sampled_rows AS MATERIALIZED (
    -- About 10,000 rows, and all of them if there are no more.
    FROM counted_rows
    WHERE hash(row_id) % (SELECT count(*)::UBIGINT FROM row_labels WHERE class IS NOT NULL AND w > 0) < 10000
),
sampled_cells AS (
    SELECT place, {{ as_number() }} AS x, fsum(w) AS n
    FROM {{ cells('sampled_rows', 'feature_columns', 'type IN ' ~ SUMMED_TYPES) }}
    WHERE x IS NOT NULL GROUP BY ALL
),
quantile_bins AS MATERIALIZED (
    SELECT feature, type, min(x) AS least, sum(n) / any_value(whole) AS share,
        row_number() OVER (PARTITION BY feature ORDER BY min(x)) - 1 AS bin
    FROM (
        SELECT *, sum(n) OVER (PARTITION BY feature) AS whole,
            floor(CASE WHEN type = 'binned' THEN bin_count ELSE 10 END
                * (sum(n) OVER (PARTITION BY feature ORDER BY x) - n / 2) / whole) AS quantile
        FROM settings, (
            SELECT feature, type, x, fsum(n) AS n FROM tallies WHERE type = 'binned' AND x IS NOT NULL GROUP BY ALL
            UNION ALL SELECT feature, type, x, n FROM sampled_cells JOIN feature_columns USING (place)))
    GROUP BY feature, type, quantile
),
bin_edges AS MATERIALIZED (
    SELECT feature, coalesce(given_edges, found, []) AS edges
    FROM feature_columns
    LEFT JOIN (SELECT feature, list(least ORDER BY bin) AS found FROM quantile_bins WHERE bin > 0 GROUP BY ALL)
        USING (feature)
    WHERE type = 'binned'
),
quantile_rows AS (
    SELECT 'edge' AS statistic, feature, generate_subscripts(edges, 1)::VARCHAR AS level, unnest(edges) AS value
    FROM bin_edges
    UNION ALL
    SELECT 'histogram', feature, least::VARCHAR, share * n
    FROM quantile_bins JOIN (SELECT feature, sum(n) AS n FROM totals GROUP BY ALL) USING (feature)
),
