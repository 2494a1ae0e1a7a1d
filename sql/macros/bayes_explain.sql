-- A line per source row and term, whose evidence sums to the row's log odds.
{% set ending -%}
'SELECT outputs.row_id AS "row", ' || {{ kept_columns('') }}
    || '{{ uncollated('outputs.term') }} AS term, {{ uncollated('outputs.value') }} AS value, outputs.evidence'
    || ' FROM ' || {{ kept_rows() }} || ' JOIN outputs ON outputs.row_id = kept.{{ ROW_ID }}, request_checked'
    || ' ORDER BY outputs.row_id ASC, outputs.rank ASC'
{%- endset %}
{% call frame('bayes_explain', tables=['source', 'model'], ending=ending, parameters=[
    'model', 'source', 'keep := NULL', 'top := NULL', 'for_class := NULL', 'against_class := NULL']) %}
{% set prints_numbers, explains = true, true %}
{% include 'score/inputs.sql' %}
{% include 'score/scorer.sql' %}
{% include 'explain/request.sql' %}
{{ constants('row_constants', 'scorer, given_classes, term_names') }},
{% include 'score/terms.sql' %}
{% include 'score/posterior.sql' %}
{% include 'explain/evidence.sql' %}
{% endcall %}
