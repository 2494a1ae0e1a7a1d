-- The counts to add up.
part_counts AS (SELECT segment AS part, * EXCLUDE (segment) FROM every_count),
-- Each sum adds up its parts, and the segments of the same name within them.
parts AS (
    SELECT total || suffix AS segment, part || suffix AS part, factor
    FROM factors JOIN (SELECT DISTINCT part, COALESCE('=' || segment_name, '') AS suffix FROM cells) USING (part)
),
part_histograms AS (
    SELECT part, feature, level::DOUBLE AS low, value AS n FROM part_counts WHERE statistic = 'histogram'
)
