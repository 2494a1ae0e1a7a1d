-- The columns that bayes_predict adds, as expressions over its arguments.
{% set MAX_TOP, MAX_REASONS = 2000, 100 %}
{% set HAS_POINTS = "points::VARCHAR <> 'false'" %}
{% set HAS_REASONS = as_count('reasons', MAX_REASONS) ~ ' > 0' %}
{% set ALWAYS = ['prediction', 'confidence', 'log_odds', 'probabilities', 'action', 'expected_cost', 'saving'] %}

-- A pair per column: its name, and the text that reads it from the step `outputs`.
{% macro added_columns() -%}
list_concat(
        list_transform({{ ALWAYS }}, lambda base: [base, '"sqlbayes ' || base || '"']),
        flatten(list_transform(range(2, {{ as_count('top', MAX_TOP) }} + 1), lambda n: [
            ['prediction_' || n, '"sqlbayes predictions"[' || n || ']'],
            ['confidence_' || n, '"sqlbayes confidences"[' || n || ']']])),
        CASE WHEN {{ HAS_POINTS }} THEN [['points', '"sqlbayes points"']] END,
        list_transform(range(1, {{ as_count('reasons', MAX_REASONS) }} + 1),
            lambda n: ['reason_' || n, '"sqlbayes reasons"[' || n || ']']),
        [['probability', '"sqlbayes probability"']])
{%- endmacro %}
