-- How often each word occurs in each class, plus α.
smoothed_occurrences AS (
    SELECT segment, feature, level, class, SUM(value) AS occurrences
    FROM (
        SELECT segment, feature, level, class, smoothing AS value, 1 AS known
        FROM known_words JOIN features USING (feature) JOIN classes USING (segment) CROSS JOIN options
        WHERE distribution = 'text'
        UNION ALL
        SELECT segment, feature, level, class, value, 0 FROM counts WHERE statistic = 'occurrences'
    ) AS padded
    GROUP BY segment, feature, level, class
    HAVING MAX(known) = 1
),
-- P(word | class) is its share of the class's words. Where that is 0 / 0, the words are equally likely.
word_probabilities AS (
    SELECT segment, feature, level, class, COALESCE(
        occurrences / NULLIF(SUM(occurrences) OVER (PARTITION BY segment, feature, class), 0),
        1e0 / COUNT(*) OVER (PARTITION BY segment, feature, class)) AS p
    FROM smoothed_occurrences
),
text_parameters AS (
    SELECT segment, 'log_probability' AS statistic, feature, level, class,
        CASE WHEN p > 0 THEN LN(p) ELSE -1e200 END AS value
    FROM word_probabilities
)
