-- A feature's information value: the evidence that it gives a row for its own class against another, on average, and
-- doubled. Pairs of classes count by the product of their rows.

-- For each outcome, such as a level: how much of it a row of each class has, and the log that each unit adds.
outcomes AS (
    SELECT feature, level, true AS is_present, class, exp(value) AS amount, value AS log
    FROM distributions WHERE statistic = 'log_probability' AND (type IN {{ LEVEL_TYPES }} OR type = 'word_presence')
    UNION ALL
    SELECT feature, level, false, class, 1 - exp(value), {{ safe_ln('1 - exp(value)') }}
    FROM distributions WHERE statistic = 'log_probability' AND type = 'word_presence'
    UNION ALL
    SELECT feature, level, true, class, value, {{ safe_ln('value') }} FROM distributions WHERE statistic = 'rate'
    UNION ALL
    SELECT feature, level, true, class, coalesce(total / nullif(filled, 0), 0), value
    FROM (
        SELECT feature, coalesce(level, '') AS level, class, value FROM distributions
        WHERE statistic = 'log_probability' AND type IN ('text', 'multinomial'))
    LEFT JOIN (
        SELECT feature, coalesce(level, '') AS level, class, value AS total FROM parameters
        WHERE statistic IN ('occurrences', 'sum')
    ) USING (feature, level, class)
    LEFT JOIN (
        SELECT feature, class, value AS filled FROM parameters WHERE statistic = 'count' AND level IS NULL
    ) USING (feature, class)
),
-- A scorecard's outcomes are its own bins.
scored_outcomes AS (
    SELECT feature, level, is_present, class, amount, greatest(log, -50) AS log
    FROM outcomes, settings WHERE model_kind <> 'scorecard'
    UNION ALL
    SELECT feature, line.position::VARCHAR, true, class, share, ln(share) FROM card_cells
    WHERE feature2 IS NULL AND share IS NOT NULL
),
normals AS MATERIALIZED (
    SELECT feature, class_size, max(value) FILTER (statistic = 'location') AS mean,
        max(value) FILTER (statistic = 'variance') AS variance
    FROM distributions JOIN class_sizes USING (class) WHERE type = 'gaussian' GROUP BY feature, class, class_size
),
divergences AS (
    -- Σₖ Σₗ nₖ nₗ amountₖ (logₖ − logₗ)
    SELECT feature, sum(class_size) * sum(class_size * amount * log)
        - sum(class_size * amount) * sum(class_size * log) AS divergence
    FROM scored_outcomes JOIN class_sizes USING (class) GROUP BY feature, level, is_present
    UNION ALL
    -- The Kullback–Leibler divergence of two normals. Its log of their variances cancels over the two orders.
    SELECT feature, one.class_size * other.class_size
        * ((one.variance + pow(one.mean - other.mean, 2)) / nullif(other.variance, 0) - 1) / 2
    FROM normals AS one JOIN normals AS other USING (feature), settings WHERE model_kind <> 'scorecard'
),
class_totals AS (
    SELECT sum(class_size) AS all_rows, pow(all_rows, 2) - sum(class_size * class_size) AS class_pairs FROM class_sizes
),
information_values AS (
    SELECT feature, greatest(2 * sum(divergence) / any_value(class_pairs), 0) AS information_value
    FROM divergences, class_totals GROUP BY feature
),
