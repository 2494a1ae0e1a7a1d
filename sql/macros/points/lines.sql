-- A line per bin, or per group of levels, under a name that a person can read.
class_signs AS (SELECT class, CASE WHEN class_id = positive_id THEN -1 ELSE 1 END AS sign FROM classes, settings),
card_bins AS (
    SELECT feature, feature2, line, line2, sum(n) AS n, sum(sign * weight) AS weight,
        coalesce(sum(sign * ln(share)), 0) AS woe
    FROM card_cells JOIN class_signs USING (class) GROUP BY feature, feature2, line, line2
),
-- A row is in just one bin of each column that is not words, so those columns share the constant.
card_constant AS MATERIALIZED (
    SELECT per_log_odds, sharers, even_points + per_log_odds * prior_odds AS constant
    FROM scale,
        (SELECT sum(sign * value) AS prior_odds FROM parameters JOIN class_signs USING (class)
         WHERE statistic = 'intercept'),
        (SELECT count(*) AS sharers FROM card_features WHERE type NOT IN {{ WORD_TYPES }})
),
card_lines AS (
    SELECT concat_ws({{ TIMES }}, card_bins.feature, feature2) AS feature,
        concat_ws({{ TIMES }}, line.name, line2.name) AS bin, n, woe,
        per_log_odds * temperature * weight + CASE WHEN feature2 IS NULL AND one.type NOT IN {{ WORD_TYPES }}
            THEN constant / sharers ELSE 0 END AS points,
        CASE WHEN feature2 IS NULL THEN line.low END AS low, CASE WHEN feature2 IS NULL THEN line.high END AS high,
        -- Columns come before pairs.
        row_number() OVER (ORDER BY feature2 IS NOT NULL ASC, one.feature_id ASC, other.feature_id ASC,
            line.position ASC, line2.position ASC) AS position
    FROM card_bins JOIN card_features AS one USING (feature)
    LEFT JOIN card_features AS other ON other.feature = card_bins.feature2, card_constant, settings
    UNION ALL
    SELECT '(base)', '', (SELECT sum(class_size) FROM class_sizes), 0, constant, NULL, NULL, 0
    FROM card_constant WHERE sharers = 0
)
