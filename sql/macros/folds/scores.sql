-- `row_scores`: each labelled row, scored by the model that has not seen it. It belongs in a scoped step.
{% from 'fit/fragments.sql' import HAS_SEGMENTS %}
{% set held_out = '(FROM folded_rows WHERE fold > (' ~ is_forward | default('false') ~ ')::INTEGER)' %}
{% call unless(HAS_SEGMENTS) %}
parameters AS NOT MATERIALIZED (FROM fold_models),
source_rows AS NOT MATERIALIZED (SELECT row_id, fold AS segment, texts, numbers FROM {{ held_out }}),
{% endcall %}
{% call when(HAS_SEGMENTS) %}
-- The scorer wants its models numbered without gaps. A part that has no model takes its fold's model of all rows.
{% call small('model_numbers') %}
    SELECT DISTINCT segment AS part, dense_rank() OVER (ORDER BY segment ASC) AS model FROM fold_models
{% endcall %},
parameters AS NOT MATERIALIZED (
    SELECT fold_models.* REPLACE (model AS segment) FROM fold_models JOIN model_numbers ON part = segment
),
source_rows AS NOT MATERIALIZED (
    SELECT row_id, coalesce(own.model, whole.model) AS segment, texts, numbers
    FROM {{ held_out }} LEFT JOIN model_numbers AS own USING (part) JOIN model_numbers AS whole ON whole.part = fold
),
{% endcall %}
{% set segmented = true %}
{% include 'score/row_scores.sql' %}
