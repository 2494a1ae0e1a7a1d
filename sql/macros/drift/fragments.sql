-- Fragments of the steps of bayes_drift. Import them with context.

-- The training rows of each level, word or bin.
{% set COUNTED_LEVELS -%}
SELECT feature_id, level, sum(value) AS n FROM parameters JOIN feature_columns USING (feature)
    WHERE level IS NOT NULL AND statistic = CASE WHEN fitted_type IN {{ WORD_TYPES }} THEN 'rows_with'
        WHEN fitted_type IN {{ SUMMED_TYPES }} THEN 'histogram' ELSE 'count' END
    GROUP BY feature_id, level
{%- endset %}

-- Beside a level and its rows, `n`: its bin. Rarer levels and words share one, as each alone would add its noise.
{% set LEVEL_BIN -%}
CASE WHEN row_number() OVER (PARTITION BY feature_id ORDER BY n DESC, encode(level) ASC) <= 50
            THEN '=' || level ELSE 'other' END
{%- endset %}

-- Some cells, in the bins of `drift_columns` and `level_bins`.
{% macro binned(cells) -%}
(
        SELECT own.* EXCLUDE (level, x), coalesce(CASE
            WHEN is_number THEN {{ as_bin('x', 'edges') }}
            WHEN level IS NOT NULL THEN coalesce(bin, 'other') END, 'missing') AS bin, has_missing_bin
        FROM {{ cells }} AS own JOIN drift_columns USING (feature_id) LEFT JOIN level_bins USING (feature_id, level))
    WHERE bin <> 'missing' OR has_missing_bin
{%- endmacro %}
