-- `row_folds`: each labelled row's fold, from 1, by the column that `folds` names. The folds are in order of time.
fold_names AS MATERIALIZED (
    SELECT row_id, {{ level_at('place') }} AS fold_name
    FROM counted_rows, (FROM mentions WHERE argument = 'folds')
),
-- An ENUM states the order of its values, unless that is only the alphabet's, as in an unordered pandas category.
-- A text has a `pattern`, such as `week #`, and `figures`, the numbers in it.
periods AS MATERIALIZED (
    SELECT *, CASE WHEN NOT bool_and(enum_rank = text_rank) OVER () THEN enum_rank END AS stated_rank
    FROM (
        SELECT fold_name, {{ is_time('sql_type') }} OR sql_type = 'BOOLEAN' AS is_typed,
            bool_and(regexp_full_match(fold_name, {{ NUMERAL }})
                AND NOT regexp_matches(fold_name, '^0\d\.')) OVER () AS are_numbers,
            regexp_replace(fold_name, '\d+', '#', 'g') AS pattern,
            list_transform(regexp_extract_all(fold_name, '\d+'), lambda digits: digits::DOUBLE) AS figures,
            row_number() OVER (ORDER BY encode(fold_name) ASC) AS text_rank,
            row_number() OVER (ORDER BY instr(sql_type, '''' || replace(fold_name, '''', '''''') || '''') ASC,
                encode(fold_name) ASC) AS enum_rank
        FROM (SELECT DISTINCT fold_name FROM fold_names LIMIT 201),
            (SELECT sql_type FROM roles WHERE list_contains(named_in, 'folds')))
),
{% call check('folds_checked', after='classes_checked') %}
    SELECT CASE WHEN {{ is_forward }} AND count(fold_name) = 1 AND count(*) = 1
        THEN format('Forward folds need at least two periods, but "{}" has only one, "{}". '
            || 'Use rows of more periods, or shorter periods.', any_value(folds), any_value(fold_name))
        ELSE format('The column of folds "{}" needs a value in every labelled row, and from 2 to 200 distinct ones.',
            any_value(folds)) END
    FROM periods, arguments HAVING count(*) > 0 AND (count(fold_name) < count(*) OR count(*) NOT BETWEEN 2 AND 200);

    -- Texts have a sure order if they share a pattern, and either start with the year or differ in only one number.
    -- Numbers have one unless they are a month and then a year, as 112025 and 12026 are.
    SELECT format('Forward folds cannot tell the order of periods such as "{}" in "{}". Turn them into dates or '
        || 'numbers in a query, or write the year first, as in 2026-01.', min(fold_name), any_value(folds))
    FROM periods, arguments WHERE {{ is_forward }} AND NOT is_typed AND stated_rank IS NULL
    HAVING CASE WHEN bool_and(are_numbers)
        THEN bool_and(regexp_full_match(fold_name, '(0?[1-9]|1[0-2])(19|20)\d\d'))
            AND min(fold_name[-4:]) < max(fold_name[-4:]) AND min(fold_name[:-5]) < max(fold_name[:-5])
        ELSE count(DISTINCT pattern) > 1 OR NOT bool_and(regexp_matches(fold_name, '(?i)^(\D*\d{4}|\D*\b[fc]y ?\d)'))
            AND (SELECT count(DISTINCT i) > 1 FROM (
                SELECT i FROM (SELECT unnest(figures) AS figure, generate_subscripts(figures, 1) AS i FROM periods)
                GROUP BY i HAVING min(figure) < max(figure))) END;

    SELECT format('With forward, the bins of "{}" would be cut on later rows. Give its edges, as in bins := {}.',
        feature, '{age: [18, 65]}')
    FROM feature_columns WHERE {{ is_forward }} AND type = 'binned' AND given_edges IS NULL;
{% endcall %},
-- Numbers go by value, also within a text: week 9 comes before week 10.
row_folds AS MATERIALIZED (
    SELECT row_id, fold
    FROM fold_names JOIN (
        SELECT fold_name, row_number() OVER (ORDER BY
            stated_rank ASC, CASE WHEN are_numbers THEN TRY_CAST(fold_name AS DOUBLE) END ASC, figures ASC,
            encode(fold_name) ASC) AS fold
        FROM periods, folds_checked
    ) USING (fold_name)
),
