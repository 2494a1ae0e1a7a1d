-- Each part is a model, and so is each of its segments.
every_count AS (
    SELECT part || COALESCE('=' || segment_name, '') AS segment, statistic, feature, level, feature2, class, value
    FROM cells
)
