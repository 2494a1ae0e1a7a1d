-- The bins in which the model counted each feature's training rows, and `expected`, the rows in each.
{% from 'drift/fragments.sql' import COUNTED_LEVELS, LEVEL_BIN with context %}
counted_levels AS MATERIALIZED ({{ COUNTED_LEVELS }}),
-- A histogram's bins get their numbers.
level_bins AS MATERIALIZED (
    SELECT feature_id, level, n,
        CASE WHEN fitted_type = 'binned' THEN level
             WHEN fitted_type IN {{ SUMMED_TYPES }} THEN (row_number() OVER (
                 PARTITION BY feature_id ORDER BY TRY_CAST(level AS DOUBLE) ASC) - 1)::VARCHAR
             ELSE {{ LEVEL_BIN }} END AS bin
    FROM counted_levels JOIN feature_columns USING (feature_id)
),
drift_columns AS MATERIALIZED (
    -- Rows with a gap in the block of lda or qda were not counted, so their share is not known.
    SELECT feature_id, feature, fitted_type IN {{ NUMBER_TYPES }} AS is_number,
        fitted_type IN {{ WORD_TYPES }} AS has_words,
        CASE WHEN fitted_type = 'binned' THEN edges ELSE coalesce(lows[2:], []) END AS edges,
        NOT has_words AND NOT (fitted_type = 'gaussian' AND model_kind IN ('lda', 'qda')) AS has_missing_bin,
        coalesce(counted, 0) AS counted
    FROM feature_columns LEFT JOIN (
        SELECT feature_id, sum(n) AS counted,
            list_sort(list(TRY_CAST(level AS DOUBLE)) FILTER (fitted_type IN {{ SUMMED_TYPES }}), 'ASC') AS lows
        FROM counted_levels JOIN feature_columns USING (feature_id) GROUP BY feature_id
    ) USING (feature_id), settings
),
expected AS (
    SELECT feature_id, bin, n FROM level_bins
    UNION ALL
    SELECT feature_id, 'missing', greatest(size - counted, 0)
    FROM drift_columns, (SELECT sum(value) AS size FROM parameters WHERE statistic = 'count' AND feature IS NULL)
    WHERE has_missing_bin
),
