-- Each row's class and weight, `w`.
label_column AS MATERIALIZED (
    SELECT place AS label_place, name AS label_name, storage AS label_storage,
        CASE WHEN regexp_full_match(sql_type,
            'BOOLEAN|(TINY|SMALL|BIG)INT|INTEGER|FLOAT|DOUBLE|DECIMAL.*|DATE|TIMESTAMP|UUID')
                 THEN sql_type
             WHEN sql_type IN ('UTINYINT', 'USMALLINT', 'UINTEGER') THEN 'BIGINT'
             WHEN sql_type IN ('UBIGINT', 'HUGEINT', 'UHUGEINT') THEN 'DECIMAL(38,0)'
             ELSE 'VARCHAR' END AS label_type,
        (SELECT any_value(place) FROM mentions WHERE argument = 'weight') AS weight_place,
        (SELECT any_value(names[place]) FROM mentions WHERE argument = 'weight') AS weight_name
    FROM roles, columns_checked WHERE list_contains(named_in, 'target')
),
-- Reading the label again in each pass is cheaper than joining it to rows of lists.
weighed_rows AS NOT MATERIALIZED (
    SELECT row_id, texts, numbers,
        {{ as_level('texts[label_place]', 'numbers[label_place]', 'label_storage') }} AS class,
        CASE WHEN weight_place IS NULL THEN 1 ELSE {{ number_at('weight_place') }} END AS w,
        isinf(numbers[label_place]) AS label_is_infinite
    FROM source_rows, label_column
),
row_labels AS MATERIALIZED (SELECT row_id, class, w, label_is_infinite FROM weighed_rows),
{% call check('labels_checked', after='columns_checked') %}
    SELECT format('The target "{}" holds an infinity. Set it to NULL or leave the row out.', label_name)
    FROM row_labels, label_column WHERE label_is_infinite LIMIT 1;

    SELECT format('The weight "{}" must be a finite number, 0 or more, in every row.', weight_name)
    FROM row_labels, label_column WHERE class IS NOT NULL AND (isfinite(w) AND w >= 0) IS NOT TRUE LIMIT 1;

    SELECT format('The source has no rows with a label in "{}" to fit on.', label_name)
    FROM label_column WHERE NOT EXISTS (FROM row_labels WHERE class IS NOT NULL AND w > 0);

    SELECT format('The target "{}" has {} classes, and the limit is 2,000. Group its values first.', label_name, size)
    FROM label_column, (SELECT count(DISTINCT class) AS size FROM row_labels WHERE w > 0) WHERE size > 2000;
{% endcall %},
labelled_rows AS NOT MATERIALIZED (
    SELECT row_id, class, w, texts, numbers
    FROM weighed_rows, labels_checked
    WHERE class IS NOT NULL AND w > 0
),
