-- The cost table, long or wide, checked. It is folded into one row of lists, so that actions do not multiply rows.
{{ unpack('costs', as_written=true) }},
cost_layout AS MATERIALIZED (
    SELECT names, storages,
        {%- for name in ['action', 'actual', 'cost', 'times'] %}
        {{ place_of("'" ~ name ~ "'") }} AS {{ name }}_place,
        {%- endfor %}
        actual_place IS NOT NULL AND cost_place IS NOT NULL AS is_long
    FROM costs_header
),
written_costs AS (
    SELECT is_long, {{ level_at('action_place') }} AS action,
        CASE WHEN is_long THEN {{ level_at('actual_place') }} ELSE names[place] END AS spelled,
        CASE WHEN is_long THEN storages[actual_place] ELSE 'text' END AS storage,
        nullif(trim(texts[times_place]), '') AS times, numbers[times_place] AS times_number,
        {{ number_at('place') }} AS cost
    FROM costs_rows, cost_layout, (SELECT place FROM costs_columns)
    WHERE CASE WHEN is_long THEN place = cost_place ELSE place NOT IN (action_place, coalesce(times_place, 0)) END
),
cost_entries AS MATERIALIZED (
    SELECT action, CASE WHEN isfinite(cost) THEN cost END AS cost,
        -- A heading of the wide form is a column's name, so its letter case is free.
        CASE WHEN spelled = '*' THEN spelled
            ELSE coalesce(class, CASE WHEN NOT is_long AND len(alike) = 1 THEN alike[1] END, spelled) END AS actual,
        coalesce(names[{{ place_of('times') }}], times, times_number::VARCHAR, '') AS times
    FROM (
        SELECT *, list_filter(class_names, lambda known: lower(known) = lower(spelled)) AS alike
        FROM {{ with_class('written_costs') }}, settings), source_header
),
cost_classes AS (SELECT class FROM classes),
cost_multipliers AS (SELECT name FROM source_columns WHERE storage = 'number'),
cost_actions AS (SELECT DISTINCT action FROM cost_entries),
{% include 'costs/lines.sql' %},
{% call check('cost_lines_checked', after='source_checked') %}
    SELECT format('The costs need the columns action, actual and cost, or action and one per class. They have {}.',
        {{ listed('names') }})
    FROM cost_layout
    WHERE EXISTS (FROM "sqlbayes costs")
        AND (action_place IS NULL OR NOT is_long AND NOT EXISTS (FROM matched_entries WHERE class IS NOT NULL OR actual = '*'));

    SELECT concat(problem, CASE WHEN unknown_class IS NOT NULL THEN ' The classes are ' || {{ listed('class_names') }} || '.' END)
    FROM line_problems, settings WHERE problem IS NOT NULL ORDER BY priority ASC, encode(problem) ASC LIMIT 1;
{% endcall %},
-- A fixed cost has its multiplier at place 0. One more class, last, stands for any that the model has not seen.
cost_vectors AS (
    SELECT action, place, list(coalesce(cost, 0) ORDER BY class_id ASC) AS by_class,
        count(cost) FILTER (class = '*') > 0 AS has_wildcard
    FROM cost_actions
    CROSS JOIN (SELECT DISTINCT times, coalesce(list_position(names, times), 0) AS place FROM cost_entries, source_header)
    CROSS JOIN (SELECT class, class_id FROM classes UNION ALL SELECT '*', count(*) + 1 FROM classes)
    LEFT JOIN cost_cells USING (action, times, class)
    GROUP BY ALL
),
cost_lists AS MATERIALIZED (
    -- `cost_matrices` is by action, multiplier and class.
    SELECT list(action ORDER BY action ASC) AS actions, list(matrix ORDER BY action ASC) AS cost_matrices,
        any_value(places) AS multiplier_places, bool_and(has_wildcard) AS covers_unseen
    FROM (
        SELECT action, list(by_class ORDER BY place ASC) AS matrix, list(place ORDER BY place ASC) AS places,
            bool_or(has_wildcard) AS has_wildcard
        FROM cost_vectors GROUP BY action)
),
