-- Weighted sums for each actual class, prediction and action. The log loss is clipped, as in scikit-learn.
outcomes AS (
    SELECT group_key, lot, actual, choice, action, CAST(SUM(weight) AS DOUBLE) AS n,
        -SUM(weight * LN(LEAST(GREATEST(chance, 2.220446049250313e-16), 0.9999999999999998e0))) AS losses,
        SUM(weight * ((1 - chance) * (1 - chance) + other_squares)) AS squares,
        SUM(weight * confidence) AS confidences,
        SUM(weight * positive_chance) AS positive_chances,
        CAST(SUM(weight * is_in_top) AS DOUBLE) AS in_top,
        CAST(SUM(weight * expected_cost) AS DOUBLE) AS expected_costs
    FROM judged
    GROUP BY group_key, lot, actual, choice, action
)
