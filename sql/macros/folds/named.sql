-- `row_folds`: each labelled row's fold, from 1, by the column that `folds` names. The folds are in order of time.
-- A month's name, or a year that comes last, as in Q1 2026 and 31/01/26.
{% set UNSORTABLE = '(?i)(^|[^a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?'
    ~ '|oct(ober)?|nov(ember)?|dec(ember)?)($|[^a-z])'
    ~ '|^\\D*\\d\\d?\\D+(\\d\\d?\\D+)?\\d{4}($|\\D)|^\\d\\d?[./]\\d\\d?[./]\\d\\d?($|\\D)' %}
fold_names AS MATERIALIZED (
    SELECT row_id, {{ level_at('place') }} AS fold_name
    FROM labelled_rows, (FROM mentions WHERE argument = 'folds')
),
periods AS MATERIALIZED (
    SELECT fold_name, bool_and(regexp_full_match(fold_name, {{ NUMERAL }})) OVER () AS are_numbers
    FROM (SELECT DISTINCT fold_name FROM fold_names LIMIT 201)
),
{% call check('folds_checked', after='classes_checked') %}
    SELECT CASE WHEN {{ is_forward }} AND count(fold_name) = 1 AND count(*) = 1
        THEN format('Forward folds need at least two periods, but "{}" has only one, "{}". '
            || 'Use rows of more periods, or shorter periods.', any_value(folds), any_value(fold_name))
        ELSE format('The column of folds "{}" needs a value in every labelled row, and from 2 to 200 distinct ones.',
            any_value(folds)) END
    FROM periods, arguments HAVING count(*) > 0 AND (count(fold_name) < count(*) OR count(*) NOT BETWEEN 2 AND 200);

    SELECT format('Forward folds cannot tell the order of periods such as "{}" in "{}". Turn them into dates or '
        || 'numbers in a query, or write the year first, as in 2026-01.', fold_name, folds)
    FROM periods, arguments
    WHERE {{ is_forward }} AND NOT are_numbers AND regexp_matches(fold_name, '{{ UNSORTABLE }}');

    SELECT format('With forward, the bins of "{}" would be cut on later rows. Give its edges, as in bins := {}.',
        feature, '{age: [18, 65]}')
    FROM feature_columns WHERE {{ is_forward }} AND type = 'binned' AND given_edges IS NULL;
{% endcall %},
-- Numbers go by value, also within a text: week 9 comes before week 10.
row_folds AS MATERIALIZED (
    SELECT row_id, fold
    FROM fold_names JOIN (
        SELECT fold_name, row_number() OVER (ORDER BY
            CASE WHEN are_numbers THEN TRY_CAST(fold_name AS DOUBLE) END ASC,
            list_transform(regexp_extract_all(fold_name, '\d+|\D+'), lambda piece:
                encode(CASE WHEN regexp_matches(piece, '\d') THEN chr(1) || lpad(piece, 40, '0') ELSE piece END)) ASC,
            encode(fold_name) ASC) AS fold
        FROM periods, folds_checked
    ) USING (fold_name)
),
