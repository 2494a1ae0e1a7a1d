-- The end of every macro that gives a model: `model_rows`, or the `sealed_step`, in the table's eight columns,
-- with their format and checksum.
typed_rows AS MATERIALIZED (
    SELECT {% for name in KEY_COLUMNS %}{{ uncollated(name) }} AS {{ name }}, {% endfor %}
        value::DOUBLE + 0 AS value, {{ uncollated('text') }} AS text
    FROM (
        SELECT {% for name in KEY_COLUMNS %}NULL::VARCHAR AS {{ name }}, {% endfor %}NULL::VARCHAR AS text WHERE false
        UNION ALL BY NAME FROM {{ sealed_step | default('model_rows') }})
    WHERE value IS NOT NULL OR text IS NOT NULL OR statistic = 'leak'
),
-- The oldest format that can hold the model. The two rules for words differ only on those of unspaced scripts.
formatted_rows AS NOT MATERIALIZED (
    FROM typed_rows
    UNION ALL BY NAME
    SELECT 'format' AS statistic, CASE WHEN bool_or(CASE statistic
            WHEN 'kind' THEN text = 'blend'
            WHEN 'type' THEN text IN ('time', 'set')
            WHEN 'option' THEN level IN ('by', 'ngrams', 'decay', 'max_bins', 'min_bin', 'monotone', 'special',
                'frequencies', 'entity') END)
        OR bool_or(statistic = 'option' AND level = 'word_rule')
            AND bool_or(statistic IN ('rows_with', 'given_word') AND regexp_matches(level, '{{ UNSPACED }}'))
        THEN 2e0 ELSE 1e0 END AS value
    FROM typed_rows
)
FROM formatted_rows
UNION ALL BY NAME
SELECT 'checksum' AS statistic, count(*)::DOUBLE AS value, {{ checksum() }} AS text FROM formatted_rows
