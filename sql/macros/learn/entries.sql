-- The design: a line per row, with the `cells` that it is in and its `amounts` there.
{% from 'fit/cells.sql' import feature_words with context %}
{% from 'fit/variants.sql' import HAS_TIMES with context %}
{% macro with_columns(chosen) %}training_rows, (FROM design_columns WHERE {{ chosen }}){% endmacro %}
level_entries AS (
    SELECT row_id, place, coalesce({{ level_at('place', 'storage') }}, missing_level) AS level
    FROM {{ with_columns("fitted_type = 'categorical'") }}
    {% call when(HAS_TIMES) %}
    UNION ALL
    SELECT row_id, place, coalesce({{ time_part('text', 'transform') }}, missing_level)
    FROM (SELECT *, texts[source_place] AS text FROM {{ with_columns("fitted_type = 'time'") }})
    {% endcall %}
    UNION ALL
    SELECT row_id, place, coalesce({{ as_boolean(level_at('place', 'storage')) }}, missing_level)
    FROM {{ with_columns("type = 'bernoulli' AND form = 'levels'") }}
),
-- A binary search among the edges.
bin_entries AS (
    SELECT row_id, place, CASE WHEN x IS NULL THEN missing_level
        {% call when(IS_LIMITED) %}
        WHEN list_contains(specials, x) THEN '[' || {{ number_level('x') }} || ']'
        {% endcall %}
        ELSE list_reduce(strides, lambda bin, stride: CASE WHEN edges[bin + stride] <= x THEN bin + stride ELSE bin END,
            0)::VARCHAR END AS level
    FROM (
        SELECT *, {{ number_at('place') }} + 0 AS x
        FROM training_rows, (
            SELECT *, list_transform(range(length(bin(len(edges))) - 1, -1, -1), lambda power: 1 << power) AS strides
            FROM design_columns WHERE form = 'bins'))
),
word_entries AS (
    SELECT row_id, place, level, CASE WHEN type = 'text' AND model_kind = 'logistic' THEN count(*) END AS amount
    FROM (
        SELECT row_id, place, type, model_kind, unnest({{ feature_words('text') }}) AS level
        FROM (SELECT *, {{ level_at('place', 'storage') }} AS text FROM {{ with_columns("form = 'words'") }}, settings))
    GROUP BY row_id, place, level, type, model_kind
),
{% call when(IS_LOGISTIC) %}
number_entries AS (
    SELECT row_id, place, CASE WHEN x IS NULL THEN '(missing)' ELSE '' END AS level,
        CASE WHEN x IS NULL THEN 1 WHEN deviation > 0 THEN (x - origin) / deviation ELSE 0 END AS amount
    FROM raw_numbers JOIN number_scales USING (place)
),
{% endcall %}
-- A row's entry in the intercept's cell carries its class, weight and fold.
entries AS (
    SELECT row_id, cell, coalesce(amount, 1)::DOUBLE AS amount
    FROM (
        FROM level_entries UNION ALL BY NAME FROM bin_entries UNION ALL BY NAME FROM word_entries
        {% call when(IS_LOGISTIC) %} UNION ALL BY NAME FROM number_entries {% endcall %}
    ) JOIN design_cells USING (place, level)
    UNION ALL BY NAME
    SELECT row_id, 1 AS cell, 1 AS amount, class_id, w, share, fold
    FROM training_rows JOIN classes USING (class)
    {% call when(IS_CALIBRATED) %} JOIN row_folds USING (row_id) {% endcall %}
    {% call unless(IS_CALIBRATED) %} CROSS JOIN (SELECT NULL::BIGINT AS fold) {% endcall %}
)
{% set ROW_LABEL = 'max(class_id) AS class_id, max(w) AS w, max(share) AS share, max(fold) AS fold' %}
{% call when(IS_LOGISTIC) %}
-- The cells are put in order, so that a row's score is always summed in the same order.
SELECT * EXCLUDE (ranks) REPLACE (list_select(cells, ranks) AS cells, list_select(amounts, ranks) AS amounts)
FROM (
    SELECT *, list_grade_up(cells, 'ASC', 'NULLS LAST') AS ranks
    FROM (SELECT {{ ROW_LABEL }}, list(cell) AS cells, list(amount) AS amounts FROM entries GROUP BY row_id))
{% endcall %}
{% call unless(IS_LOGISTIC) %}
-- Every amount is 1, so the sum of a row's weights is exact in any order.
SELECT {{ ROW_LABEL }}, list(cell) AS cells, NULL::DOUBLE[] AS amounts FROM entries GROUP BY row_id
{% endcall %}
