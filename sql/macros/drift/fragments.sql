-- Fragments of the steps of bayes_drift. Import them with context.

-- The training rows of each level, word or bin.
{% set COUNTED_LEVELS -%}
SELECT feature_id, level, sum(value) AS n FROM parameters JOIN feature_columns USING (feature)
    WHERE level IS NOT NULL AND statistic = CASE WHEN fitted_type IN {{ WORD_TYPES }} THEN 'rows_with'
        WHEN fitted_type IN {{ SUMMED_TYPES }} THEN 'histogram' ELSE 'count' END
    GROUP BY feature_id, level
{%- endset %}

-- Some cells, each with its `feature` and its `bin` among the `drift_bins`.
{% macro binned(cells) -%}
(
        SELECT own.* EXCLUDE (feature_id, level, x), feature_id AS feature, CASE
            WHEN isfinite(x) THEN len(list_filter(coalesce(lows, []), lambda low: low <= x))
            WHEN level IS NOT NULL THEN coalesce(bin, 0) ELSE -1 END AS bin
        FROM {{ cells }} AS own
        LEFT JOIN (
            SELECT feature AS feature_id, list(low) AS lows FROM drift_bins WHERE low IS NOT NULL GROUP BY feature
        ) USING (feature_id)
        LEFT JOIN (SELECT feature AS feature_id, level, bin FROM drift_bins) USING (feature_id, level))
{%- endmacro %}

-- The ranges of the `binned` columns, without their rows.
{% set BINNED_RANGES -%}
SELECT feature_id, unnest([NULL] || edges) AS low, unnest(range(len(edges) + 1))::VARCHAR AS level
    FROM feature_columns WHERE fitted_type = 'binned'
{%- endset %}
