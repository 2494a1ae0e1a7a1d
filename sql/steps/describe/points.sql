-- Points count against the positive class.
class_signs AS (
    SELECT class, CASE WHEN class = positive_class THEN -1 ELSE 1 END AS sign FROM class_sizes CROSS JOIN model_facts
),
-- Each line of each table, with its weight of evidence.
card_bins AS (
    SELECT feature, feature2, line, line2, name, low, high, SUM(n) AS n, SUM(sign * weight) AS weight,
        COALESCE(SUM(sign * LN(share)), 0) AS woe, SUM(CASE WHEN sign < 0 THEN n END) / NULLIF(SUM(n), 0) AS bad_rate
    FROM card_cells JOIN class_signs USING (class) GROUP BY feature, feature2, line, line2, name, low, high
),
-- A row is in just one bin of each column that is not words, so those columns share the points of the intercept.
card_constant AS (
    SELECT per_log_odds, sharers, even_points + per_log_odds * prior_odds AS constant
    FROM scale
    CROSS JOIN (
        SELECT SUM(sign * value) AS prior_odds FROM parameters JOIN class_signs USING (class) WHERE statistic = 'intercept'
    ) AS intercept
    CROSS JOIN (SELECT COUNT(*) AS sharers FROM described WHERE NOT has_words) AS sharing
),
-- The card, with columns before pairs. If it has only words, the intercept has a line of its own.
card_lines AS (
    SELECT CONCAT_WS(' ' || CHR(215) || ' ', card_bins.feature, feature2) AS feature, name AS bin, n, woe,
        per_log_odds * model_temperature * weight
            + CASE WHEN feature2 IS NULL AND NOT one.has_words THEN constant / sharers ELSE 0 END AS points,
        CASE WHEN feature2 IS NULL THEN low END AS low, CASE WHEN feature2 IS NULL THEN high END AS high, bad_rate,
        COALESCE(constant / NULLIF(sharers, 0), 0) AS neutral_points,
        ROW_NUMBER() OVER (
            ORDER BY feature2 IS NOT NULL ASC, one.feature_id ASC, other.feature_id ASC, line ASC, line2 ASC) AS position
    FROM card_bins JOIN described AS one USING (feature) LEFT JOIN described AS other ON other.feature = feature2
    CROSS JOIN card_constant CROSS JOIN model_facts
    UNION ALL
    SELECT '(base)', '', (SELECT SUM(class_size) FROM class_sizes), 0, constant, NULL, NULL, NULL, 0, 0
    FROM card_constant WHERE sharers = 0
)
