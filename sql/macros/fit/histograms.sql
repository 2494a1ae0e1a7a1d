-- `tallied_histograms`: the quantile bins of each column of numbers, for `drift`. They are a sample's, scaled up.
{% from 'fit/parts.sql' import INNER with context %}
{% from 'fit/variants.sql' import IS_BLEND with context %}
{% set sample %}
-- About 10,000 rows, and all of them if there are no more.
sampled_rows AS MATERIALIZED (
    SELECT *, w AS u FROM counted_rows
    WHERE hash(row_id) % (SELECT greatest(count(*), 1)::UBIGINT FROM counted_labels) < 10000
),
{% endset %}
-- A new blend has a sample already.
{% if spec_is_stored is defined %}{{ sample }}{% else %}{% call unless(IS_BLEND) %}{{ sample }}{% endcall %}{% endif %}
sampled_cells AS (
    SELECT feature_id, {{ as_number() }} AS x, u AS n
    FROM {{ cells('sampled_rows', 'feature_columns', 'type IN ' ~ SUMMED_TYPES) }}
),
tallied_histograms AS (
    SELECT feature_id AS feature, low, share * n AS n
    FROM {{ quantile_bins('sampled_cells', histogram_bins | default(10)) }}
    JOIN (SELECT feature_id, sum(n) AS n FROM totals WHERE part < {{ INNER }} GROUP BY feature_id) USING (feature_id)
),
