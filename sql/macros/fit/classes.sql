-- The classes, and those that the arguments name.
{% from 'fit/model_rows.sql' import CLASS_POSITION with context %}
{% from 'fit/variants.sql' import HAS_SEGMENTS, HAS_SETS, HAS_TIMES with context %}
{{ class_keys('class_counts') }},
class_mentions AS (
    SELECT 'priors' AS argument, 'text' AS storage, spelled, prior FROM spelled_priors
    UNION ALL BY NAME {{ class_argument('positive') }}
),
named_classes AS MATERIALIZED (SELECT argument, spelled, prior, class FROM {{ with_class('class_mentions') }}),
given_priors AS (SELECT class, prior FROM named_classes WHERE argument = 'priors'),
{% call check('classes_checked', after='labels_checked') %}
    SELECT format('The source has no rows with a label in "{}" to fit on. Fill it in, or choose another target.',
        label_name)
    FROM label_column WHERE NOT EXISTS (FROM row_labels WHERE class IS NOT NULL AND w > 0);

    SELECT 'The source has no column to use as a feature. Dates, identifiers and empty columns are left out '
        || 'unless features or types names them.'
    WHERE NOT EXISTS (FROM feature_columns);

    SELECT 'ngrams is for columns of text, and there is none. Name one, as in types := {body: ''text''}.'
    FROM settings
    WHERE phrase_length > 1 AND NOT EXISTS (FROM feature_columns WHERE fitted_type IN ('text', 'word_presence'))
    {% call when(HAS_SETS) %}
    UNION ALL
    SELECT format('A vocabulary of given words is for text, and cannot serve the set "{}". Give a number.', feature)
    FROM feature_columns, settings WHERE fitted_type = 'set' AND words_are_given
    {% endcall %}
    {% call when(HAS_TIMES) %}
    UNION ALL
    SELECT format('Column "{}" has the name of a part of another column. Rename it in a query.', feature)
    FROM (
        SELECT feature FROM feature_columns
        {% call when(HAS_SEGMENTS) %} UNION ALL SELECT by_name FROM label_column {% endcall %})
    GROUP BY feature HAVING count(*) > 1
    {% endcall %};

    SELECT format('lda and qda take at most 500 gaussian columns, and there are {}. Choose some with features.',
        count(*))
    FROM feature_columns WHERE in_block HAVING count(*) > 500;

    SELECT 'Every row has a gap in a gaussian column, and lda and qda need complete rows. '
        || 'Exclude the emptiest columns.'
    FROM incomplete_rows HAVING count(*) = (SELECT count(*) FROM counted_labels);

    SELECT format('The target "{}" has only one class, "{}". A model needs two or more.', min(label_name), min(class))
    FROM class_counts, label_column HAVING count(*) = 1;

    SELECT format('{} names "{}", which is not a class. The classes are {}.', argument, spelled, {{ listed('known') }})
    FROM named_classes, (SELECT list(class ORDER BY class ASC) AS known FROM class_counts) WHERE class IS NULL;

    SELECT format('priors must give the class "{}" exactly one probability.', class)
    FROM settings, class_counts LEFT JOIN given_priors USING (class)
    WHERE prior_rule = 'given' GROUP BY class HAVING count(prior) <> 1;

    SELECT format('positive is for two classes, and the target has {}. Leave it out.', count(*))
    FROM class_counts, arguments WHERE positive IS NOT NULL HAVING count(*) > 2;
{% endcall %},
classes AS MATERIALIZED (
    SELECT class, class_size, {{ CLASS_POSITION }} AS class_id FROM class_counts, label_column, classes_checked
),
