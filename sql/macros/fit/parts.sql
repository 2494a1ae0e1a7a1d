-- Count each segment's rows as a part, and as part 0 those that have none. The histograms, for `drift`, are of all.
{% from 'fit/fragments.sql' import quantile_bins, with_segment with context %}
parted_rows AS NOT MATERIALIZED (SELECT *, segment AS part FROM {{ with_segment('counted_rows') }}),
part_totals AS (
    SELECT segment AS part, 'count' AS statistic, class, fsum(w) AS value
    FROM {{ with_segment('counted_labels') }} GROUP BY segment, class
    UNION ALL SELECT 0, 'unlabelled', NULL, fsum(w) FROM row_labels WHERE class IS NULL AND isfinite(w) AND w > 0
    UNION ALL SELECT 0, 'incomplete', NULL, fsum(w) FROM incomplete_rows
),
{% include 'fit/tally.sql' %}
-- About 10,000 rows, and all of them if there are no more.
sampled_rows AS MATERIALIZED (
    FROM counted_rows WHERE hash(row_id) % (SELECT greatest(count(*), 1)::UBIGINT FROM counted_labels) < 10000
),
sampled_cells AS (
    SELECT feature_id, {{ as_number() }} AS x, w AS n
    FROM {{ cells('sampled_rows', 'feature_columns', 'type IN ' ~ SUMMED_TYPES) }}
),
-- The sample's bins, scaled up to all the rows.
tallied_histograms AS (
    SELECT feature_id AS feature, low, share * n AS n
    FROM {{ quantile_bins('sampled_cells', histogram_bins) }}
    JOIN (SELECT feature_id, sum(n) AS n FROM totals GROUP BY feature_id) USING (feature_id)
),
