-- The bins in which the model counted each feature's training rows, and `expected`, the rows in each.
{% from 'drift/fragments.sql' import BINNED_RANGES, COUNTED_LEVELS with context %}
counted_levels AS MATERIALIZED (FROM ({{ COUNTED_LEVELS }}) JOIN feature_columns USING (feature_id)),
-- Rows with a gap in the block of lda or qda were not counted in it, so their share is not known.
drift_features AS MATERIALIZED (
    SELECT feature_id AS feature, feature AS name, fitted_type IN {{ WORD_TYPES }} AS has_words, all_rows, is_unchanged,
        NOT has_words AND NOT (fitted_type = 'gaussian' AND model_kind IN ('lda', 'qda')) AS has_missing_bin
    FROM feature_columns, settings, (
        SELECT sum(value) FILTER (statistic = 'count' AND feature IS NULL) AS all_rows,
            max(value) FILTER (statistic = 'version') = 0 AS is_unchanged
        FROM parameters)
),
reference_levels AS (SELECT feature_id AS feature, level, n FROM counted_levels WHERE fitted_type NOT IN {{ NUMBER_TYPES }}),
reference_ranges AS (
    SELECT feature_id AS feature, TRY_CAST(level AS DOUBLE) AS low, n FROM counted_levels
    WHERE fitted_type IN {{ SUMMED_TYPES }}
    UNION ALL
    SELECT feature_id, low, coalesce(n, 0) FROM ({{ BINNED_RANGES }}) LEFT JOIN counted_levels USING (feature_id, level)
),
reference_moments AS (
    SELECT feature_id AS feature, max(value) FILTER (statistic = 'count') AS n,
        coalesce(max(value) FILTER (statistic = 'mean'), max(value) FILTER (statistic = 'sum') / n, 0) AS mean,
        CASE WHEN fitted_type NOT IN ('poisson', 'multinomial')
            THEN coalesce(max(value) FILTER (statistic = 'scatter' AND feature2 = parameters.feature), 0) END AS scatter
    FROM parameters JOIN feature_columns USING (feature)
    WHERE fitted_type IN {{ SUMMED_TYPES }} AND statistic IN ('count', 'mean', 'sum', 'scatter')
    GROUP BY feature_id, fitted_type, class
),
{% include 'drift/moments.sql' %},
{% include 'drift/bins.sql' %},
expected AS (SELECT feature, bin, n FROM drift_bins),
