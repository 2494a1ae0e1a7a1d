-- A row per source row, in its order: the source's columns, the prediction and the decision.
{% set OUTPUTS = ['prediction', 'confidence', 'log_odds', 'probabilities', 'action', 'expected_cost', 'saving'] %}
{% set ending -%}
'SELECT ' || {{ kept_columns('kept.* EXCLUDE (' ~ ROW_ID ~ '), ') }}
    {%- for name in OUTPUTS %}
    || '{{ ', ' if not loop.first }}outputs.{{ name }} AS ' || {{ quoted("concat(prefix, '" ~ name ~ "')") }}
    {%- endfor %}
    || ' FROM "sqlbayes source" AS kept LEFT JOIN outputs ON outputs.row_id = kept.{{ ROW_ID }}, output_checked'
    || ' ORDER BY kept.{{ ROW_ID }}'
{%- endset %}
{% call frame('bayes_predict', tables=['source', 'model', 'costs'], ending=ending, parameters=[
    'model', 'source', 'costs := NULL', 'reject_cost := NULL', "reject_action := 'reject'", 'keep := NULL',
    "prefix := ''"]) %}
{{ unpack('source') }},
{% include 'score/scores.sql' %}
{% include 'score/costs.sql' %}
{% include 'score/decision.sql' %}
{% call check('output_checked', after='costs_checked') %}
    {{ clashes('(keep IS NULL OR ' ~ is_kept() ~ ')',
        'list_transform(' ~ OUTPUTS ~ ', lambda base: concat(prefix, base))',
        'Set prefix, or list the columns to keep in keep.') }};
{% endcall %},
outputs AS (
    SELECT row_id, class_names[best_id] AS prediction, chances[best_id] AS confidence, odds AS log_odds,
        map(class_names, chances) AS probabilities, chosen AS action, chosen_risk AS expected_cost, margin AS saving
    FROM decisions, settings
)
{% endcall %}
