-- The other terms are those of naive Bayes. Each is linear in these parameters, so its weight is multiplied into them.
weighted_parameters AS (
    SELECT segment, statistic, feature, level, class,
        CASE WHEN statistic IN ('location', 'variance', 'limit') THEN value ELSE weight * value END AS value
    FROM own_parameters JOIN term_weights USING (feature)
    WHERE term = 'own'
)
