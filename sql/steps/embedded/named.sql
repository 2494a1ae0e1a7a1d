-- The `results` for Python, with the features' names again. A key is a part, then any segment after an equals sign.
named AS (
    SELECT SPLIT_PART(segment, '=', 1)::INTEGER AS part, statistic, first.name AS feature, level, second.name AS feature2,
        CASE WHEN CONTAINS(segment, '=') THEN segment[STRPOS(segment, '=') + 1:] END AS level2, class, value::DOUBLE AS value
    FROM results
    LEFT JOIN features AS first ON first.feature = results.feature
    LEFT JOIN features AS second ON second.feature = results.feature2
)
