-- `tallied`: what was counted in each part of `placed_rows`, with features by number. Zeros are left out.
{% from 'fit/variants.sql' import planned_if, IS_BLEND with context %}
{% macro if_held_out() %}{{ when(IS_BLEND, caller=caller) if spec_is_stored is not defined }}{% endmacro %}
-- The rows that a blend holds out are counted again, in the parts of their inner folds.
parted_rows AS NOT MATERIALIZED (
    SELECT row_id, class, w, texts, numbers, part FROM placed_rows
    {% call if_held_out() %} UNION ALL FROM held_rows {% endcall %}
),
part_totals AS MATERIALIZED (
    SELECT part, 'count' AS statistic, class, fsum(w) AS value
    FROM (FROM placed_labels {% call if_held_out() %} UNION ALL SELECT class, w, part FROM held_rows {% endcall %})
    GROUP BY part, class
    UNION ALL SELECT 0, 'unlabelled', NULL, fsum(w) FROM row_labels WHERE class IS NULL AND isfinite(w) AND w > 0
),
{% include 'fit/passes.sql' %}
{% include 'fit/levels.sql' %}
{% include 'fit/words.sql' %}
{% include 'fit/moments.sql' %}
{% call planned_if(IS_BLEND) %}
{% include 'blend/tallies.sql' %}
{% endcall %}
tallied AS MATERIALIZED (
    SELECT part, statistic, feature, {{ exact('level') }} AS level, feature2, {{ exact('class') }} AS class, value
    FROM values_checked, (
        FROM part_totals
        {%- for family in ['level', 'word', 'number'] %}
        UNION ALL BY NAME FROM {{ family }}_tallies
        {%- endfor %}
        {% call planned_if(IS_BLEND) %}
        UNION ALL BY NAME FROM bin_tallies UNION ALL BY NAME FROM block_tallies
        {% endcall %})
    WHERE value <> 0
),
