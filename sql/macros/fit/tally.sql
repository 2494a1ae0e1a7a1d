-- `tallied`: what was counted in each part of `parted_rows`, with features by number. Zeros are left out.
-- `part_totals` has the rows of each part that belong to no feature.
{% include 'fit/passes.sql' %}
{% include 'fit/levels.sql' %}
{% include 'fit/words.sql' %}
{% include 'fit/moments.sql' %}
tallied AS MATERIALIZED (
    SELECT part, statistic, feature, {{ exact('level') }} AS level, feature2, {{ exact('class') }} AS class, value
    FROM values_checked, (
        FROM part_totals
        {%- for family in ['level', 'word', 'number'] %}
        UNION ALL BY NAME FROM {{ family }}_tallies
        {%- endfor %})
    WHERE value <> 0
),
