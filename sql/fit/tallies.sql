-- The passes over the counted rows. A column of levels or words is tallied by distinct value, so that each value is
-- read once. A column of numbers is summed.
tallies AS MATERIALIZED (
    SELECT feature, type, class, n, {{ as_level() }} AS level, {{ as_number() }} AS x, isinf(number) AS is_infinite
    FROM (
        SELECT place, class, text, number, fsum(w) AS n
        FROM {{ cells('counted_rows', 'feature_columns', 'type NOT IN ' ~ SUMMED_TYPES) }}
        GROUP BY ALL
    ) JOIN feature_columns USING (place)
),
number_cells AS NOT MATERIALIZED (
    SELECT place, class, w, text, {{ as_number() }} AS x
    FROM {{ cells('counted_rows', 'feature_columns', 'type IN ' ~ SUMMED_TYPES) }}
),
totals AS MATERIALIZED (
    SELECT * FROM (
        SELECT place, class, fsum(w) FILTER (x IS NOT NULL) AS n, fsum(w * x) AS total, min(x) AS least, max(x) AS most,
            min(text) FILTER (x IS NULL AND NOT {{ is_blank('text') }}) AS stray
        FROM number_cells GROUP BY ALL
    ) JOIN feature_columns USING (place)
),
{% call check('values_checked', after='classes_checked') %}
    SELECT format('Column "{}" is {}, but holds "{}", which is not a number. Clean it or change its type.',
        feature, type, stray)
    FROM (
        SELECT feature, type, stray FROM totals WHERE stray IS NOT NULL
        UNION ALL SELECT feature, type, level FROM tallies
        WHERE type = 'binned' AND x IS NULL AND NOT {{ is_blank('level') }});

    SELECT format('Column "{}" holds an infinity. Set it to NULL or leave the row out.', feature)
    FROM (
        SELECT feature FROM totals WHERE isinf(least) OR isinf(most)
        UNION ALL SELECT feature FROM tallies WHERE is_infinite OR type = 'binned' AND isinf(x));

    SELECT format('Column "{}" is {}, so it holds counts, but one is negative: {}.', feature, type, least)
    FROM totals WHERE type <> 'gaussian' AND least < 0;

    SELECT format('Column "{}" is bernoulli, but holds "{}", which is not yes or no. Make it categorical.', feature,
        level)
    FROM tallies WHERE type = 'bernoulli' AND NOT {{ is_blank('level') }} AND {{ as_boolean('level') }} IS NULL;
{% endcall %},
