-- Rows from Python, with numbers in place of the features' names. Those of other features are left out.
cells AS (
    SELECT part::VARCHAR AS part, level2::VARCHAR AS segment_name, in_whole, statistic::VARCHAR AS statistic,
        first.feature, level::VARCHAR AS level, second.feature AS feature2, class::VARCHAR AS class, value
    FROM given_rows
    LEFT JOIN features AS first ON first.name = given_rows.feature::VARCHAR
    LEFT JOIN features AS second ON second.name = given_rows.feature2::VARCHAR
    WHERE (first.name IS NULL) = (given_rows.feature IS NULL) AND (second.name IS NULL) = (given_rows.feature2 IS NULL)
)
