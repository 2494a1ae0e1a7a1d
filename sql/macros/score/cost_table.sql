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
cost_lines AS MATERIALIZED (
    -- The multiplier of a fixed cost is at place 0.
    SELECT action, spelled, times, cost, spelled = '*' AS is_wildcard,
        -- A heading of the wide form is a column's name, so its letter case is free.
        coalesce(class, CASE WHEN NOT is_long AND len(alike) = 1 THEN alike[1] END) AS class,
        CASE WHEN times IS NULL AND times_number IS NULL THEN 0 ELSE {{ place_of('times') }} END AS place
    FROM (
        SELECT *, list_filter(class_names, lambda known: lower(known) = lower(spelled)) AS alike
        FROM {{ with_class('written_costs') }}, settings), source_header
),
{% call check('cost_lines_checked', after='source_checked') %}
    SELECT CASE
        WHEN size = 0 THEN 'The costs have no lines. Add one per action and class.'
        WHEN action_place IS NULL OR NOT is_long AND classified = 0 THEN format(
            'The costs need the columns action, actual and cost, or action and one per class. They have {}.',
            {{ listed('names') }})
        END AS message
    FROM cost_layout, (SELECT count(*) AS size FROM "sqlbayes costs"),
        (SELECT count(*) FILTER (class IS NOT NULL OR is_wildcard) AS classified FROM cost_lines)
    WHERE message IS NOT NULL;

    SELECT CASE
        WHEN action IS NULL THEN 'A line of the costs has no action. Fill it in or delete the line.'
        WHEN spelled IS NULL THEN format('A cost of "{}" has no actual. Give a class, or * for all.', action)
        WHEN class IS NULL AND NOT is_wildcard
            THEN format('The costs name "{}", which is not a class. The classes are {}.', spelled,
                {{ listed('class_names') }})
        WHEN isfinite(cost) IS NOT TRUE
            THEN format('The cost of "{}" for "{}" must be a finite number.', action, spelled)
        WHEN place IS NULL OR place > 0 AND storages[place] <> 'number'
            THEN format('times in the costs names "{}", which is not a numeric column of the source.',
                coalesce(times, 'a number'))
        END AS message
    FROM cost_lines, settings, source_header WHERE message IS NOT NULL;

    SELECT format('The costs repeat the line of "{}" for "{}". Keep one.', action, min(spelled))
    FROM cost_lines GROUP BY action, class, place HAVING count(*) > 1;

    SELECT format('The costs have no line of "{}" for the class "{}". Add one, or one for *.', action, class)
    FROM (SELECT action FROM cost_lines GROUP BY action HAVING NOT bool_or(is_wildcard)) CROSS JOIN classes
    ANTI JOIN cost_lines USING (action, class);

    SELECT format('The lines of "{}" for "{}" replace those for *, but lack their {}. '
        || 'Add that line, with 0 if it is free.',
        action, class, coalesce('cost times "' || times || '"', 'fixed cost'))
    FROM (SELECT action, place, times FROM cost_lines WHERE is_wildcard)
    JOIN (SELECT action, class FROM cost_lines WHERE NOT is_wildcard) USING (action)
    ANTI JOIN cost_lines USING (action, class, place);
{% endcall %},
-- One more class, last, stands for any that the model has not seen.
cost_vectors AS (
    SELECT action, place, list(coalesce(own.cost, wildcard.cost, 0) ORDER BY class_id ASC) AS by_class,
        count(wildcard.cost) > 0 AS has_wildcard
    FROM (SELECT DISTINCT action FROM cost_lines) CROSS JOIN (SELECT DISTINCT place FROM cost_lines)
    CROSS JOIN (SELECT class, class_id FROM classes UNION ALL SELECT NULL, count(*) + 1 FROM classes)
    LEFT JOIN (SELECT action, place, class, cost FROM cost_lines) AS own USING (action, place, class)
    LEFT JOIN (SELECT action, place, cost FROM cost_lines WHERE is_wildcard) AS wildcard USING (action, place)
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
