-- From `row_scores` to `outcomes`: each labelled row's decision, beside its actual class and its weight, `w`.
-- Where the including file sets `has_options`, the macro takes by, top, capacity and per.
{% from 'evaluate/labels.sql' import label_cells, label_places, labels_checked with context %}
{% include 'score/posterior.sql' %}
{% include 'score/costs.sql' %}
{{ label_places() }},
{% if has_options is defined %}
{% include 'score/capacity.sql' %}
{{ constants('outcome_constants', 'cost_plan, label_places, capacity_plan, grouping_plan') }},
{% else %}
{{ constants('outcome_constants', 'cost_plan, label_places') }},
{% endif %}
undecided AS (
    SELECT *, {{ label_cells() }},
        {{ group_key() if has_options is defined else "''" }} AS group_key
    FROM posterior, outcome_constants
),
{% include 'score/choice.sql' %}
row_labels AS MATERIALIZED (
    SELECT group_key, spelled, storage, w, highest, best_id, scores, chances, action_id, multipliers
    FROM decisions WHERE spelled IS NOT NULL
),
outcomes AS MATERIALIZED (
    -- A class that the model has never seen has no actual_id.
    -- A row has no cost without a decision, nor if its class is unseen and some action has no line for *.
    SELECT group_key, w, class_id AS actual_id, highest, best_id, scores, chances, action_id, CASE
        WHEN action_id IS NULL OR class_id IS NULL AND NOT covers_unseen THEN NULL
        WHEN action_id = reject_id THEN rejection
        WHEN cost_matrices IS NULL THEN (action_id IS DISTINCT FROM class_id)::DOUBLE
        ELSE {{ priced('cost_matrices[action_id]', 'by_class[coalesce(class_id, -1)]') }} END AS real_cost
    FROM {{ with_class('row_labels') }} LEFT JOIN classes USING (class), cost_plan WHERE w > 0
),
{{ labels_checked(after='outcome_constants') }},
