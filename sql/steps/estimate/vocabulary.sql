-- Words in order of the rows that hold them. Rounding lets sums of fractional weights tie.
ranked_words AS (
    SELECT segment, feature, level,
        ROW_NUMBER() OVER (PARTITION BY segment, feature ORDER BY ROUND(SUM(value) * 1e6) DESC, level ASC) AS place
    FROM counts WHERE statistic = 'rows_with'
    GROUP BY segment, feature, level
),
-- The words in use: the commonest, or those that were given.
known_words AS (
    SELECT segment, feature, level FROM ranked_words CROSS JOIN options WHERE place <= vocabulary
    UNION ALL
    SELECT DISTINCT segment, feature, level FROM given_levels JOIN features USING (feature) CROSS JOIN classes
    WHERE distribution IN ('text', 'word_presence')
)
