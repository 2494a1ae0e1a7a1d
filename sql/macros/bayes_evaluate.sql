-- The metrics of a model on labelled rows, with their intervals: one row, or one per group.
{% from 'evaluate/names.sql' import COLUMNS %}
{% set names -%}
list_concat({{ COLUMNS }},
        CASE WHEN top IS NOT NULL THEN ['top_accuracy'] END, CASE WHEN "by" IS NOT NULL THEN ['shares'] END)
{%- endset %}
{% set columns -%}
list_aggregate(list_transform({{ names }}, lambda name: 'outputs."' || name || '"'), 'string_agg', ', ')
{%- endset %}
{% call frame('bayes_evaluate', tables=['source', 'model', 'costs'], ending=by_group(columns, 'request_checked'),
    parameters=['model', 'source', 'costs := NULL', 'reject_cost := NULL', "reject_action := 'reject'", '"by" := NULL',
    'top := NULL', 'capacity := NULL', 'per := NULL', 'priors := NULL']) %}
{% set has_options, has_capacity, has_priors = true, true, true %}
{% set HAS_RATES = "priors::VARCHAR <> 'learned'" %}
{% include 'score/inputs.sql' %}
{% include 'score/row_scores.sql' %}
{{ grouped(names, after='source_checked') }}
base_rates AS MATERIALIZED (
    SELECT class_id AS class, rate
    {% call when(HAS_RATES) %}FROM given_rates JOIN classes USING (class){% endcall %}
    {% call unless(HAS_RATES) %}FROM classes, (SELECT 1e0 AS rate) WHERE false{% endcall %}
),
class_priors AS MATERIALIZED (
    SELECT class_id AS class, coalesce(rate, value) AS prior
    FROM parameters JOIN classes USING (class) LEFT JOIN base_rates ON base_rates.class = class_id
    WHERE statistic = 'prior'
),
{% include 'evaluate/figures.sql' %},
{% call check('request_checked', after='(FROM labels_checked, groups_checked)') %}
    {{ unusable_top() }};
{% endcall %},
outputs AS (SELECT *, 1 AS position FROM group_metrics)
{% endcall %}
