-- The bins that a fit would make of `reference_cells`, and `expected`, the rows in each.
{% from 'drift/fragments.sql' import LEVEL_BIN, binned with context %}
{% from 'fit/fragments.sql' import quantile_bins with context %}
level_bins AS MATERIALIZED (
    SELECT feature_id, level, {{ LEVEL_BIN }} AS bin
    FROM (SELECT feature_id, level, sum(n) AS n FROM reference_cells WHERE level IS NOT NULL GROUP BY ALL)
),
drift_columns AS MATERIALIZED (
    -- Of more than two classes, log odds tell only how sure a prediction is, so its class is compared too.
    SELECT feature_id, feature, fitted_type IN {{ NUMBER_TYPES }} AS is_number,
        fitted_type IN {{ WORD_TYPES }} AS has_words, NOT has_words AS has_missing_bin,
        CASE WHEN fitted_type = 'binned' THEN edges ELSE coalesce(lows[2:], []) END AS edges
    FROM (
        SELECT feature_id, feature, fitted_type, edges FROM feature_columns
        UNION ALL SELECT -1, '(score)', 'gaussian', NULL
        UNION ALL SELECT -2, '(score)', 'categorical', NULL FROM settings WHERE len(class_names) > 2
    ) LEFT JOIN (
        SELECT feature_id, list(low ORDER BY low ASC) AS lows
        FROM {{ quantile_bins('(FROM reference_cells WHERE isfinite(x))', 10) }} GROUP BY feature_id
    ) USING (feature_id)
),
expected AS (SELECT feature_id, bin, n FROM {{ binned('reference_cells') }}),
