-- Python's counts, in which -1 stands for a part of the key that does not apply.
part_counts AS NOT MATERIALIZED (
    SELECT part, $statistics[statistic + 1] AS statistic,
        nullif(feature, -1) AS feature, nullif(level, -1) AS level, nullif(feature2, -1) AS feature2,
        nullif(class, -1) AS class, value
    FROM cells
)
