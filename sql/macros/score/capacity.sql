-- `capacity_plan`: the arguments `capacity` and `per`, checked. It has a row even without them.
{% call when('capacity IS NOT NULL OR per IS NOT NULL') %}
given_capacity AS MATERIALIZED (
    SELECT cardinality(limits) AS size, {{ exact('map_keys(limits)[1]') }} AS limited, map_values(limits)[1] AS most
    FROM (SELECT {{ as_map('capacity') }} AS limits FROM arguments)
),
{% call check('capacity_checked', after='costs_checked') %}
    SELECT CASE
        WHEN capacity IS NULL
            THEN 'per says what a capacity is counted for. Give one too, as in capacity := {call: 50}.'
        WHEN size IS DISTINCT FROM 1 THEN 'capacity must map one action to a number of rows, as in {call: 50}.'
        WHEN costs IS NULL AND reject_cost IS NULL
            THEN 'A capacity limits an action, and without costs there are none. Give costs or reject_cost.'
        WHEN NOT {{ is_whole('most', 0) }}
            THEN format('The capacity of "{}" must be a whole number, 0 or more.', limited)
        END AS message
    FROM arguments, given_capacity WHERE message IS NOT NULL;

    {{ ungroupable('per') }};
{% endcall %},
capacity_plan AS (
    SELECT list_position(actions, limited) AS limited_id, TRY_CAST(most AS DOUBLE) AS room,
        {{ place_of('per') }} AS per_place,
        list_filter(range(1, len(names) + 1), lambda p: p IS DISTINCT FROM {{ place_of('label_name') }})
            AS unlabelled_places
    FROM arguments, given_capacity, cost_plan, source_header, label_column, capacity_checked
),
{% endcall %}
{% call when('capacity IS NULL AND per IS NULL') %}
capacity_plan AS (SELECT NULL AS limited_id),
{% endcall %}
