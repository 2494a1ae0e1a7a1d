-- `row_scores`: each labelled row, scored by the model that has not seen it. It belongs in a scoped step.
{% from 'fit/parts.sql' import FOLD %}
-- Number the models from 0 without gaps, as the scorer needs. A segment that was too small to fit in a fold is
-- scored by that fold's model of all rows.
{% call small('model_numbers') %}
    SELECT segment AS part, row_number() OVER (ORDER BY segment ASC) - 1 AS model FROM fold_models GROUP BY segment
{% endcall %},
parameters AS MATERIALIZED (
    SELECT fold_models.* REPLACE (model AS segment) FROM fold_models JOIN model_numbers ON part = segment
),
source_rows AS NOT MATERIALIZED (
    SELECT row_id, coalesce(own.model, whole.model) AS segment, texts, numbers
    FROM placed_rows LEFT JOIN model_numbers AS own USING (part)
    JOIN model_numbers AS whole ON whole.part = {{ FOLD }} * fold
),
{% set segmented = true %}
{% include 'score/row_scores.sql' %}
