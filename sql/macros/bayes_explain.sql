-- A line per source row and term, whose evidence sums to the row's log odds.
CREATE OR REPLACE MACRO bayes_explain(
    model, source, keep := NULL, top := NULL, for_class := NULL, against_class := NULL
) AS TABLE
WITH
{{ snapshot('source') }},
{{ snapshot('model') }},
{% include 'score/scores.sql' %}
{% include 'explain/contrast.sql' %}
{% include 'explain/evidence.sql' %}
FROM query('SELECT outputs.row_id AS "row", ' || {{ kept_columns('') }}
    || 'outputs.term, outputs.value, outputs.evidence'
    || ' FROM "sqlbayes source" AS kept JOIN outputs ON outputs.row_id = kept.{{ ROW_ID }}, request_checked'
    || ' ORDER BY outputs.row_id, outputs.rank');
