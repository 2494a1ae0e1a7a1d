-- What each cost is multiplied by: the rows for a fixed cost, and otherwise the sum of a column.
-- A row counts if it has a decision, and its class has costs.
amounts AS (
    SELECT * FROM (
        SELECT group_key, lot, actual, choice, action, 0 AS times, n AS amount, n, expected_costs FROM outcomes
        UNION ALL
        SELECT group_key, lot, actual, choice, action, times, amount, 0, 0 FROM multiplied
    ) AS amounts
    WHERE action > 0 AND actual IN (SELECT class FROM action_costs)
),
-- The best that can be done without a model: one action for all rows. A scarce action cannot go to them all.
single_actions AS (
    SELECT group_key, action AS single_action FROM (
        SELECT group_key, action,
            ROW_NUMBER() OVER (PARTITION BY group_key ORDER BY SUM(amount * cost) ASC, action ASC) AS place
        FROM (SELECT group_key, actual AS class, times, SUM(amount) AS amount FROM amounts GROUP BY 1, 2, 3) AS totals
        JOIN action_costs USING (class, times) JOIN action_facts USING (action)
        WHERE NOT is_scarce
        GROUP BY group_key, action
    ) AS ranking
    WHERE place = 1
),
-- To act on a prediction is to take the action named for it, if every class has one, or else the best if it is right.
trusting_actions AS (
    SELECT group_key, class AS choice, action AS trusting_action FROM (
        SELECT group_key, class, action,
            ROW_NUMBER() OVER (PARTITION BY group_key, class ORDER BY SUM(amount * cost) ASC, action ASC) AS place
        FROM (SELECT group_key, choice AS class, times, SUM(amount) AS amount FROM amounts GROUP BY 1, 2, 3) AS totals
        JOIN action_costs USING (class, times) JOIN action_facts USING (action) CROSS JOIN judging
        CROSS JOIN (SELECT COUNT(DISTINCT named_class) AS named_classes FROM action_facts) AS named
        WHERE NOT is_reject AND (named_class = class OR named_classes < class_count)
        GROUP BY group_key, class, action
    ) AS ranking
    WHERE place = 1
),
-- What the rows really cost under the model's actions, and under those two simpler rules.
payments AS (
    SELECT amounts.group_key, lot, actual, amounts.action, n, expected_costs, amount * taken.cost AS paid,
        amount * single.cost AS paid_by_single, amount * trusting.cost AS paid_by_trusting
    FROM amounts JOIN single_actions USING (group_key) JOIN trusting_actions USING (group_key, choice)
    JOIN action_costs AS taken ON (taken.action, taken.class, taken.times) = (amounts.action, actual, amounts.times)
    JOIN action_costs AS single ON (single.action, single.class, single.times) = (single_action, actual, amounts.times)
    JOIN action_costs AS trusting
        ON (trusting.action, trusting.class, trusting.times) = (trusting_action, actual, amounts.times)
),
-- The sums behind each metric that is a mean over the rows.
lot_sums AS (
    SELECT group_key, metric, actual, lot, n, total FROM quality_sums
    UNION ALL
    SELECT group_key, metric, actual, lot, n, CASE metric
        WHEN 'mean_cost' THEN paid
        WHEN 'expected_cost' THEN expected_costs
        WHEN 'mean_saving' THEN paid_by_single - paid
        WHEN 'most_probable_cost' THEN paid_by_trusting
        WHEN 'single_action_cost' THEN paid_by_single END
    FROM payments CROSS JOIN (
        SELECT 'mean_cost' AS metric UNION ALL SELECT 'expected_cost' UNION ALL SELECT 'mean_saving'
        UNION ALL SELECT 'most_probable_cost' UNION ALL SELECT 'single_action_cost'
    ) AS names
),
-- With two classes and two free actions, the action changes at fixed odds, unless those depend on a multiplier.
threshold AS (
    SELECT MAX(-if_negative / NULLIF(if_positive, 0)) AS odds
    FROM (
        SELECT SUM(CASE WHEN class = positive_class THEN (2 * action - 3) * cost ELSE 0 END) AS if_positive,
            SUM(CASE WHEN class <> positive_class THEN (2 * action - 3) * cost ELSE 0 END) AS if_negative
        FROM action_costs CROSS JOIN judging
        WHERE class > 0 AND class_count = 2
            AND NOT EXISTS (SELECT 1 FROM action_facts WHERE action > 2 OR is_reject OR is_scarce)
            AND EXISTS (SELECT 1 FROM action_facts WHERE action = 2)
        GROUP BY times
    ) AS differences
    WHERE if_positive <> 0 OR if_negative <> 0
    HAVING COUNT(*) = 1 AND MAX(if_positive * if_negative) < 0
),
-- The figures that are no such means.
other_figures AS (
    SELECT group_key, metric, item, value FROM quality_figures
    UNION ALL
    SELECT group_key, 'single_action', 0, single_action FROM single_actions
    UNION ALL
    SELECT group_key, metric, action, SUM(CASE WHEN metric = 'action_rows' THEN n ELSE paid END)
    FROM payments CROSS JOIN (SELECT 'action_rows' AS metric UNION ALL SELECT 'action_cost') AS names
    GROUP BY group_key, metric, action
    UNION ALL
    SELECT group_key, metric, 0, CASE WHEN metric = 'probability_threshold' THEN odds / (1 + odds)
        WHEN prior > 0 THEN odds * (1 - prior) / prior END
    FROM single_actions CROSS JOIN threshold CROSS JOIN judging JOIN class_priors ON class = positive_class
    CROSS JOIN (SELECT 'probability_threshold' AS metric UNION ALL SELECT 'likelihood_ratio_threshold') AS names
)
