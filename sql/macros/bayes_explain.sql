-- A line per source row and term, whose evidence sums to the row's log odds.
{% set ending -%}
'SELECT outputs.row_id AS "row", ' || {{ kept_columns('') }}
    || 'outputs.term, outputs.value, outputs.evidence'
    || ' FROM "sqlbayes source" AS kept JOIN outputs ON outputs.row_id = kept.{{ ROW_ID }}, request_checked'
    || ' ORDER BY outputs.row_id, outputs.rank'
{%- endset %}
{% call frame('bayes_explain', tables=['source', 'model'], ending=ending, parameters=[
    'model', 'source', 'keep := NULL', 'top := NULL', 'for_class := NULL', 'against_class := NULL']) %}
{{ unpack('source', prints_numbers=true) }},
{% include 'score/scores.sql' %}
{% include 'explain/contrast.sql' %}
{% include 'explain/evidence.sql' %}
{% endcall %}
