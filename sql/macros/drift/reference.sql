-- The bins that a fit would make of `reference_cells`, and `expected`, the rows in each.
{% from 'drift/fragments.sql' import BINNED_RANGES, binned with context %}
-- Of more than two classes, log odds say only how sure a prediction is, so its class is compared too.
drift_features AS MATERIALIZED (
    SELECT *, NOT has_words AS has_missing_bin, 0 AS all_rows, true AS is_unchanged
    FROM (
        SELECT feature_id AS feature, feature AS name, fitted_type IN {{ WORD_TYPES }} AS has_words FROM feature_columns
        UNION ALL SELECT -1, '(score)', false
        UNION ALL SELECT -2, '(score)', false FROM settings WHERE len(class_names) > 2)
),
reference_numbers AS (FROM reference_cells WHERE isfinite(x)),
reference_levels AS (SELECT feature_id AS feature, level, sum(n) AS n FROM reference_cells WHERE level IS NOT NULL GROUP BY ALL),
reference_ranges AS MATERIALIZED (
    SELECT feature_id AS feature, low, share AS n
    FROM (FROM {{ quantile_bins('reference_numbers', 10) }}) ANTI JOIN ({{ BINNED_RANGES }}) USING (feature_id)
    UNION ALL SELECT feature_id, low, 0 FROM ({{ BINNED_RANGES }})
),
reference_extremes AS (
    SELECT feature_id AS feature, min(x) AS least_value, max(x) AS greatest_value FROM reference_numbers GROUP BY ALL
),
{% include 'drift/extremes.sql' %},
{% include 'drift/bins.sql' %},
expected AS (SELECT feature, bin, sum(n) AS n FROM {{ binned('reference_cells') }} GROUP BY ALL),
