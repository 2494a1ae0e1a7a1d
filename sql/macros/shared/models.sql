-- Reading the model that an argument names: the steps <argument>_checked and <argument>_rows.

{% set KEY_COLUMNS = ['statistic', 'feature', 'level', 'feature2', 'level2', 'class'] %}
{% set COUNTED_KINDS = "('blend', 'naive_bayes', 'lda', 'qda')" %}
{% set LEARNED_KINDS = "('logistic', 'scorecard')" %}
{% set STORED_OPTIONS = "('smoothing', 'unbiased', 'shrinkage', 'bins', 'vocabulary', 'l2', 'priors', 'pairs', 'weight',
            'positive', 'by', 'word_rule', 'ngrams', 'decay', 'special', 'max_bins', 'min_bin', 'monotone',
            'frequencies', 'entity')" %}

{% macro checked_model(argument) -%}
{{ argument }}_stored AS MATERIALIZED (
    SELECT {% for name in KEY_COLUMNS %}{{ exact(name) }} AS {{ name }}, {% endfor %}
        TRY_CAST(value AS DOUBLE) AS value, {{ exact('text') }} AS text
    -- The empty branch supplies any column that is missing, so that a table which is no model gets to the check.
    FROM (
        FROM "sqlbayes {{ argument }}"
        UNION ALL BY NAME
        SELECT {% for name in KEY_COLUMNS %}NULL AS {{ name }}, {% endfor %}NULL AS value, NULL AS text WHERE false)
),
{% call check(argument ~ '_checked') %}
    SELECT CASE
        WHEN {{ argument }} IS NULL THEN '{{ argument }} is NULL. Give the name of a table that bayes_fit made.'
        WHEN format_number IS NULL THEN format(
            '"{}" is not a model. The argument {{ argument }} must name a table that bayes_fit made.', {{ argument }})
        WHEN format_number NOT IN (1, 2) THEN format(
            '"{}" is a model of format {:g}, and these macros read formats 1 and 2. Upgrade sqlbayes.',
            {{ argument }}, format_number)
        -- An engine that cannot reproduce the checksum seals a table by its number of rows alone.
        WHEN seals IS DISTINCT FROM [(size::DOUBLE, digest)] AND seals IS DISTINCT FROM [(size::DOUBLE, 'rows')]
        THEN format(
            'The model "{}" was edited or cut short: its checksum does not match. Fit or copy it again.',
            {{ argument }})
        WHEN model_kind NOT IN {{ COUNTED_KINDS }} AND model_kind NOT IN {{ LEARNED_KINDS }} THEN format(
            '"{}" is a {} model, which these macros do not know. Upgrade sqlbayes.', {{ argument }}, model_kind)
        END AS message
    FROM arguments, (
        SELECT max(value) FILTER (statistic = 'format') AS format_number,
            max(text) FILTER (statistic = 'kind') AS model_kind,
            list((value, text)) FILTER (statistic = 'checksum') AS seals
        FROM {{ argument }}_stored
    ), (
        SELECT count(*) AS size, {{ checksum() }} AS digest
        FROM {{ argument }}_stored WHERE statistic IS DISTINCT FROM 'checksum')
    WHERE message IS NOT NULL;

    SELECT format('"{}" uses the {} "{}", which these macros do not know. Upgrade sqlbayes.',
        {{ argument }}, statistic, coalesce(level, text))
    FROM arguments, {{ argument }}_stored
    WHERE CASE statistic
        WHEN 'type' THEN text NOT IN {{ NUMBER_TYPES }} AND text NOT IN {{ WORD_TYPES }}
            AND text NOT IN ('categorical', 'bernoulli', 'time')
        WHEN 'option' THEN level NOT IN {{ STORED_OPTIONS }} OR level = 'word_rule' AND value NOT IN (1, 2) END;
{% endcall %},
{{ argument }}_rows AS MATERIALIZED (SELECT stored.* FROM {{ argument }}_stored AS stored, {{ argument }}_checked)
{%- endmacro %}

-- For `unpack`: the columns that a model reads as text, in which NA can be a level.
{% macro text_columns(rows) -%}
SELECT feature FROM {{ rows }}
            WHERE statistic = 'storage' AND text = 'text' OR statistic = 'type' AND text IN ('text', 'word_presence')
                OR statistic = 'target' AND text = 'VARCHAR'
{%- endmacro %}

-- The checksum of docs/model-table.md, as an aggregate over a model's rows.
{% macro checksum() -%}
sum(('0x' || md5(concat_ws(chr(31),
        statistic, coalesce(feature, chr(30)), coalesce(level, chr(30)), coalesce(feature2, chr(30)),
        coalesce(level2, chr(30)), coalesce(class, chr(30)), coalesce((value + 0)::VARCHAR, chr(30)),
        coalesce(text, chr(30))))[:15])::BIGINT)::VARCHAR
{%- endmacro %}
