-- `cost_plan`: the actions and what they cost, with the option to reject. Without costs the actions are the classes.
{{ class_keys('classes') }},
{% call when('costs IS NOT NULL') %}
{% include 'score/cost_table.sql' %}
{% endcall %}
{% call when('costs IS NULL') %}
cost_lines_checked AS (FROM source_checked),
cost_actions AS (SELECT class AS action FROM classes),
cost_lists AS (
    SELECT class_names AS actions, NULL::DOUBLE[][][] AS cost_matrices, [0] AS multiplier_places, true AS covers_unseen
    FROM settings
),
{% endcall %}
cost_options AS (
    SELECT CASE WHEN reject_cost IS NOT NULL THEN {{ exact('reject_action') }} END AS reject_name,
        {{ exact('map_keys(' ~ as_map('capacity') ~ ')[1]') if has_capacity is defined else 'NULL::VARCHAR' }}
            AS limited_name
    FROM arguments
),
{% include 'costs/actions.sql' %},
{% call check('costs_checked', after='cost_lines_checked') %}
    SELECT CASE
        WHEN reject_cost IS NOT NULL AND isfinite(TRY_CAST(reject_cost AS DOUBLE)) IS NOT TRUE
            THEN 'reject_cost must be a finite number.'
        WHEN reject_action IS NULL THEN 'reject_action must be a name, such as ''review''.'
        WHEN reject_cost IS NULL AND {{ exact('reject_action') }} <> 'reject'
            THEN 'reject_action has no effect without reject_cost. Give that too, or leave it out.'
        ELSE problem END AS message
    FROM arguments, action_problems WHERE message IS NOT NULL;
{% endcall %},
cost_plan AS MATERIALIZED (
    -- To reject is the last action.
    SELECT cost_matrices, multiplier_places, covers_unseen, TRY_CAST(reject_cost AS DOUBLE) AS rejection,
        CASE WHEN rejection IS NULL THEN actions ELSE list_append(actions, {{ exact('reject_action') }}) END AS actions,
        len(cost_lists.actions) + 1 AS reject_id
    FROM cost_lists, arguments, costs_checked
),
