-- The costs of each action and class. The lines for * stand in for every class that has no line of its own.
cost_cells AS (
    SELECT action, actual AS class, times, cost FROM cost_entries
    UNION ALL
    SELECT general.action, cost_classes.class, general.times, general.cost
    FROM cost_entries AS general CROSS JOIN cost_classes
    LEFT JOIN (SELECT DISTINCT action, actual FROM cost_entries) AS own
        ON own.action = general.action AND own.actual = cost_classes.class
    WHERE general.actual = '*' AND own.actual IS NULL
),
-- Each line, with the number of its copies, and the class and the column that it names if those exist.
matched_entries AS (
    SELECT action, actual, times, cost, class, name, COUNT(*) OVER (PARTITION BY action, actual, times) AS copies,
        'the action "' || action || '" and the class "' || actual || '"' AS line
    FROM cost_entries
    LEFT JOIN cost_classes ON cost_classes.class = cost_entries.actual
    LEFT JOIN cost_multipliers ON cost_multipliers.name = cost_entries.times
),
-- Each action needs a line for every class, and one for every multiplier that its lines for * use.
missing_cells AS (
    SELECT needed.action, cost_classes.class, needed.general_times
    FROM (SELECT DISTINCT action, CASE WHEN actual = '*' THEN times END AS general_times FROM cost_entries) AS needed
    CROSS JOIN cost_classes
    LEFT JOIN cost_cells ON cost_cells.action = needed.action AND cost_cells.class = cost_classes.class
    GROUP BY needed.action, cost_classes.class, needed.general_times
    HAVING MAX(CASE WHEN cost_cells.times = COALESCE(needed.general_times, cost_cells.times) THEN 1 ELSE 0 END) = 0
),
-- What is wrong with the lines. A NULL problem is none.
line_problems AS (
    SELECT 1 AS priority, CASE
        WHEN action IS NULL THEN 'A line of the costs has no action. Fill it in, or delete the line.'
        WHEN actual IS NULL THEN 'A cost of "' || action || '" has no actual. Give a class, or * for all.'
        WHEN class IS NULL AND actual <> '*'
            THEN 'The costs of the action "' || action || '" name "' || actual || '", which is not a class.'
        WHEN name IS NULL AND times <> ''
            THEN 'times in the costs names "' || times || '", which is not a numeric column of the scored rows.'
        WHEN cost IS NULL THEN 'The cost of ' || line || ' is missing or not a finite number. Fill it in.'
        WHEN copies > 1 THEN 'The costs have more than one line for ' || line || '. Keep one.'
        END AS problem,
        CASE WHEN class IS NULL AND actual <> '*' THEN actual END AS unknown_class,
        CASE WHEN name IS NULL AND times <> '' THEN times END AS unknown_column
    FROM matched_entries
    UNION ALL
    SELECT 2, CASE
        WHEN general_times IS NULL THEN 'The costs have no line for the action "' || action || '" and the class "'
            || class || '". Add one, or a line whose actual is *.'
        ELSE 'The action "' || action || '" and the class "' || class || '" have lines of their own, which replace '
            || 'those for *, but lack their '
            || CASE WHEN general_times = '' THEN 'fixed cost' ELSE 'cost times "' || general_times || '"' END
            || '. Add that line, with 0 if it does not apply.' END,
        NULL, NULL
    FROM missing_cells
)
