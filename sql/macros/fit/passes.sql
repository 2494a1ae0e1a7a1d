-- The passes over `parted_rows`. A column of levels or words is tallied by distinct value, so that each value is
-- read once. A column of numbers is summed.
{% from 'fit/cells.sql' import cells_at, counted_level, is_gap with context %}
{% from 'fit/variants.sql' import planned_if, HAS_SETS, HAS_TIMES, KIND_HAS_BLOCK with context %}
tallies AS MATERIALIZED (
    SELECT part, feature_id, feature, column_name, type, fitted_type, sql_type, class, n, level, x, is_infinite,
        {{ counted_level() }} AS stored_level
    FROM (
        SELECT *, {{ as_level() }} AS level, {{ as_number() }} AS x, isinf(number) AS is_infinite
        FROM (
            SELECT part, place AS source_place, class, text, number, fsum(w) AS n
            FROM {{ cells_at('parted_rows', 'feature_columns', 'type NOT IN ' ~ SUMMED_TYPES) }}
            GROUP BY ALL
        ) JOIN feature_columns USING (source_place))
),
number_cells AS NOT MATERIALIZED (
    SELECT part, place, class, w, text, {{ as_number() }} AS x
    FROM {{ cells_at('parted_rows', 'feature_columns', 'type IN ' ~ SUMMED_TYPES) }}
    {% call planned_if(KIND_HAS_BLOCK) %}
    WHERE row_id NOT IN (SELECT row_id FROM incomplete_rows)
        OR place NOT IN (SELECT place FROM feature_columns WHERE in_block)
    {% endcall %}
),
totals AS MATERIALIZED (
    SELECT * FROM (
        SELECT part, place, class, fsum(w) FILTER (x IS NOT NULL) AS n, fsum(w * x) AS total,
            min(x) AS least, max(x) AS most, min(text) FILTER (x IS NULL AND NOT {{ is_gap('text') }}) AS stray
        FROM number_cells GROUP BY ALL
    ) JOIN feature_columns USING (place)
),
{% call check('values_checked', after=rows_check | default('classes_checked')) %}
    SELECT format('Column "{}" is {}, but holds "{}", which is not a number. Clean it or change its type.',
        feature, type, stray)
    FROM (
        SELECT feature, type, stray FROM totals WHERE stray IS NOT NULL
        UNION ALL SELECT feature, type, level FROM tallies
        WHERE type = 'binned' AND x IS NULL AND NOT {{ is_gap('level') }});

    SELECT format('Column "{}" holds an infinity. Set it to NULL or leave the row out.', feature)
    FROM (
        SELECT feature FROM totals WHERE isinf(least) OR isinf(most)
        UNION ALL SELECT feature FROM tallies WHERE is_infinite OR type = 'binned' AND isinf(x));

    SELECT format('Column "{}" is {}, so it holds counts, but one is negative: {}. Clean it or make it gaussian.',
        feature, type, least)
    FROM totals WHERE type <> 'gaussian' AND least < 0;

    SELECT format('Column "{}" holds numbers too large to square. Rescale it.', feature)
    FROM totals WHERE type = 'gaussian'
    GROUP BY feature HAVING NOT isfinite(sum(n) * (max(most) - min(least)) * (max(most) - min(least)));

    SELECT format('Column "{}" holds counts too large to add up. Rescale it.', feature)
    FROM totals WHERE type <> 'gaussian' GROUP BY feature HAVING NOT isfinite(sum(total));

    SELECT CASE WHEN type = 'bernoulli'
        THEN format('Column "{}" is bernoulli, but holds "{}", which is not yes or no. Make it categorical.', feature,
            level)
        ELSE format('The levels of "{}" in the model are {}s, and "{}" is not one. Clean it, or fit again.', feature,
            level_storage, level) END
    FROM tallies JOIN (SELECT feature_id, level_storage FROM feature_columns) USING (feature_id)
    WHERE fitted_type IN ('categorical', 'bernoulli') AND stored_level IS NULL AND NOT {{ is_gap('level') }}
    {% call planned_if(HAS_TIMES) %}
    UNION ALL
    SELECT format('Column "{}" is a time, but holds "{}", which is no date or timestamp. Write it as in 2024-01-31 '
        || 'or 2024-01-31 09:30, or change its type.', column_name, level)
    FROM tallies
    WHERE fitted_type = 'time' AND ends_with(feature, '.month') AND stored_level IS NULL
        AND NOT regexp_matches(sql_type, '^(DATE|TIMESTAMP)') AND NOT {{ is_gap('level') }}
    {% endcall %}
    {% call planned_if(HAS_SETS) %}
    UNION ALL
    SELECT format('Column "{}" is a set, but holds "{}", which is no list. Write it as in ["a", "b"], split it with '
        || 'string_split, or change its type.', column_name, level)
    FROM tallies WHERE fitted_type = 'set' AND {{ elements_of('level', 'sql_type') }} IS NULL
        AND NOT {{ is_gap('level') }}
    {% endcall %};
{% endcall %},
