-- The rows that are counted, and their classes and priors.
block_cells AS NOT MATERIALIZED (
    SELECT row_id, w, feature, text, {{ as_number() }} AS x
    FROM {{ cells('labelled_rows', 'feature_columns', 'in_block') }}
),
incomplete_rows AS MATERIALIZED (
    -- Text that is no number is not a gap: the row stays, to be refused.
    SELECT DISTINCT row_id, w FROM block_cells
    WHERE x IS NULL AND {{ is_blank('text') }}
),
counted_rows AS NOT MATERIALIZED (FROM labelled_rows WHERE row_id NOT IN (SELECT row_id FROM incomplete_rows)),
class_counts AS MATERIALIZED (
    SELECT class, fsum(w) AS class_size
    FROM row_labels ANTI JOIN incomplete_rows USING (row_id)
    WHERE class IS NOT NULL AND w > 0 GROUP BY class
),
{{ class_keys('class_counts') }},
class_mentions AS (
    SELECT 'priors' AS argument, 'text' AS storage, spelled, prior FROM given_priors
    UNION ALL BY NAME {{ class_argument('positive') }}
),
named_classes AS MATERIALIZED (SELECT argument, spelled, prior, class FROM {{ with_class('class_mentions') }}),
{% call check('classes_checked', after='labels_checked') %}
    SELECT 'The source has no column to use as a feature. Dates, identifiers and empty columns are left out '
        || 'unless features or types names them.'
    WHERE NOT EXISTS (FROM feature_columns);

    SELECT format('lda and qda take at most 500 gaussian columns, and there are {}. Choose some with features.',
        count(*))
    FROM feature_columns WHERE in_block HAVING count(*) > 500;

    SELECT 'Every row has a gap in a gaussian column, and lda and qda fit on complete rows. '
        || 'Exclude the emptiest columns.'
    WHERE NOT EXISTS (FROM class_counts);

    SELECT format('The target "{}" has only one class, "{}". A model needs two or more.', min(label_name), min(class))
    FROM class_counts, label_column HAVING count(*) = 1;

    SELECT format('{} names "{}", which is not a class. The classes are {}.', argument, spelled, {{ listed('known') }})
    FROM named_classes, (SELECT list(class ORDER BY class) AS known FROM class_counts) WHERE class IS NULL;

    SELECT format('priors must give the class "{}" exactly one probability.', class)
    FROM settings, class_counts LEFT JOIN (FROM named_classes WHERE argument = 'priors') USING (class)
    WHERE prior_rule = 'given' GROUP BY class HAVING count(prior) <> 1;

    SELECT format('positive is for two classes, and the target has {}. Leave it out.', count(*))
    FROM class_counts, arguments WHERE positive IS NOT NULL HAVING count(*) > 2;
{% endcall %},
classes AS MATERIALIZED (
    SELECT class, class_size,
        row_number() OVER (ORDER BY
            CASE WHEN label_storage = 'number' THEN (TRY_CAST(class AS DOUBLE), TRY_CAST(class AS HUGEINT)) END,
            encode(class)) AS class_id,
        CASE prior_rule WHEN 'given' THEN given.prior WHEN 'uniform' THEN 1 / count(*) OVER ()
            ELSE class_size / sum(class_size) OVER () END AS prior
    FROM class_counts LEFT JOIN (FROM named_classes WHERE argument = 'priors') AS given USING (class),
        settings, label_column, classes_checked
),
class_rows AS (
    SELECT unnest(['class', 'count', 'prior', 'intercept']) AS statistic, class,
        unnest([class_id, class_size, prior, {{ safe_ln('prior') }}]) AS value
    FROM classes
    UNION ALL BY NAME SELECT 'given_prior' AS statistic, class, prior AS value FROM named_classes
    WHERE argument = 'priors'
    UNION ALL BY NAME SELECT 'unlabelled' AS statistic, fsum(w) AS value FROM row_labels
        WHERE class IS NULL AND isfinite(w) AND w > 0
    UNION ALL BY NAME SELECT 'incomplete' AS statistic, fsum(w) AS value FROM incomplete_rows
),
