-- How many actions there are, and whether the reject action and the action with a capacity are among them.
action_counts AS (
    SELECT COUNT(*) AS actions,
        COUNT(CASE WHEN action = reject_name THEN 1 END) AS named_reject,
        COUNT(CASE WHEN action = limited_name THEN 1 END) AS named_limited
    FROM cost_actions CROSS JOIN cost_options
),
-- One row, with what is wrong with the actions, or NULL.
action_problems AS (
    SELECT 3 AS priority, CASE
        WHEN actions = 0 THEN 'The costs have no lines. Give a cost for each action and class.'
        WHEN named_reject > 0
            THEN 'There already is an action "' || reject_name || '". Give reject_action another name.'
        WHEN named_limited = 0 AND (reject_name IS NULL OR reject_name <> limited_name)
            THEN 'capacity names the action "' || limited_name || '", which the costs lack.'
        WHEN actions = 1 AND reject_name IS NULL
            THEN 'The costs have no action but "' || limited_name || '" for the rows beyond its capacity. Add one.'
        END AS problem,
        CASE WHEN named_limited = 0 AND named_reject = 0 THEN limited_name END AS unknown_action
    FROM action_counts CROSS JOIN cost_options
)
