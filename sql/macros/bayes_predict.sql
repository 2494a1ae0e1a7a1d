-- A row per source row, in its order: the source's columns, the prediction and the decision.
-- The rows stream past the model, unless they must be read twice, as a text file's are, or ranked for a capacity.
{% from 'predict/columns.sql' import ALWAYS, HAS_POINTS, HAS_REASONS, added_columns %}
{% set HAS_CARD = HAS_POINTS ~ ' OR ' ~ HAS_REASONS %}
{% set IS_HELD = is_text_file('source') ~ ' OR capacity IS NOT NULL' %}
{% set own_columns -%}
{% for name in ['row'] + ALWAYS + ['predictions', 'confidences', 'points', 'reasons', 'probability'] -%}
"sqlbayes {{ name }}"{{ ', ' if not loop.last }}
{%- endfor %}
{%- endset %}
{% set ending -%}
'SELECT ', {{ kept_columns('* EXCLUDE (' ~ own_columns ~ '), ') }},
    list_aggregate(list_transform({{ added_columns() }},
        lambda pair: pair[2] || ' AS ' || {{ quoted('concat(prefix, pair[1])') }}), 'string_agg', ', '),
    ' FROM ', {{ kept_rows('outputs') }}, CASE WHEN capacity IS NOT NULL THEN ' ORDER BY {{ ROW_ID }} ASC' END
{%- endset %}
{% macro optional(name, condition, value) -%}
{% call when(condition) %}{{ computed_once(value) }}{% endcall %}{% call unless(condition) %}NULL{% endcall %}
        AS "sqlbayes {{ name }}"
{%- endmacro %}
{% call frame('bayes_predict', tables=['model', 'costs'], streamed='source', ending=ending, parameters=[
    'model', 'source', 'costs := NULL', 'reject_cost := NULL', "reject_action := 'reject'", 'keep := NULL',
    "prefix := ''", 'top := NULL', 'capacity := NULL', 'per := NULL', 'points := false', 'reasons := NULL',
    'priors := NULL']) %}
{% set carries, has_capacity, has_priors = true, true, true %}
{% call when(IS_HELD) %}
"sqlbayes source" AS MATERIALIZED (SELECT row_number() OVER () AS {{ ROW_ID }}, * FROM "sqlbayes stream"),
{% endcall %}
{% call unless(IS_HELD) %}
"sqlbayes source" AS NOT MATERIALIZED (SELECT 0 AS {{ ROW_ID }}, * FROM "sqlbayes stream"),
{% endcall %}
{% include 'score/inputs.sql' %}
{% include 'score/scorer.sql' %}
{% include 'score/costs.sql' %}
{% include 'score/capacity.sql' %}
{% include 'predict/request.sql' %}
{% call when(HAS_CARD) %}{% include 'predict/card.sql' %}{% endcall %}
{% call unless(HAS_CARD) %}card AS (SELECT NULL AS card_tables),{% endcall %}
{{ constants('row_constants', 'scorer, cost_plan, capacity_plan, request, card') }},
{% include 'score/terms.sql' %}
{% include 'score/posterior.sql' %}
{% call when(HAS_REASONS) %}{% include 'predict/reasons.sql' %}{% endcall %}
{% call unless(HAS_REASONS) %}undecided AS (FROM posterior),{% endcall %}
{% include 'score/choice.sql' %}
outputs AS (
    SELECT COLUMNS('(?s)^source (.*)') AS "\1",
        {%- for value in ['labels[best_id]', 'chances[best_id]', 'log_odds',
            'CASE WHEN chances IS NOT NULL THEN map(labels, chances) END', uncollated('actions[action_id]'),
            'all_risks[action_id]', 'saving'] %}
        {{ computed_once(value) }} AS "sqlbayes {{ ALWAYS[loop.index0] }}",
        {%- endfor %}
        {{ optional('predictions', 'top IS NOT NULL', 'list_select(labels, ' ~ likeliest_first() ~ ')') }},
        {{ optional('confidences', 'top IS NOT NULL', 'list_select(chances, ' ~ likeliest_first() ~ ')') }},
        {{ optional('points', HAS_POINTS, 'even_points - per_log_odds * log_odds') }},
        {{ optional('reasons', HAS_REASONS, 'reasons') }},
        {{ computed_once('CASE WHEN class_count = 2 THEN chances[positive_id] END') }} AS "sqlbayes probability"
    FROM decisions
    -- This gives no row, but runs the checks where the planner can tell that the source is empty.
    -- Unless it is sorted, DuckDB 1.4 reads the whole result on one thread.
    UNION ALL BY NAME (SELECT NULL AS {{ ROW_ID }} FROM row_constants WHERE NOT is_checked ORDER BY random() ASC)
)
{% endcall %}
