-- The rows to learn from, each with its `share` of their whole weight.
{% set MAX_CLASSES = 200 %}
training_size AS MATERIALIZED (
    SELECT count(*) AS row_count, sum(w ORDER BY w ASC) AS whole_weight, min(w) AS least_weight,
        (SELECT count(*) FROM classes) AS class_count, any_value(row_weight) AS row_weight,
        whole_weight / any_value(row_weight) AS effective_rows
    FROM counted_labels, weighting, values_checked
),
{% call check('learner_checked') %}
    SELECT format('{} takes at most {{ MAX_CLASSES }} classes, and "{}" has {}. ', model_kind, label_name, class_count)
        || 'Group the classes, or use naive_bayes with calibrate := true.'
    FROM training_size, label_column, settings WHERE class_count > {{ MAX_CLASSES }};

    SELECT format('{} does nothing in {}. Leave it out.', name, model_kind)
    FROM (
        SELECT model_kind, unnest(['smoothing', 'unbiased', 'shrinkage']) AS name,
            unnest([alpha <> 1, lost_degree = 1, shrink > 0]) AS is_given
        FROM settings)
    WHERE is_given;

    SELECT 'A number of bins is for binned columns, and there is none. Name some, as in types := {age: ''binned''}, '
        || 'or give their edges, as in bins := {age: [18, 65]}.'
    FROM settings WHERE bin_count <> 10 AND NOT EXISTS (FROM feature_columns WHERE type = 'binned');

    SELECT 'vocabulary is for columns of words, and there is none. Name one, as in types := {body: ''text''}.'
    FROM settings
    WHERE (words_are_given OR word_count <> 50000) AND NOT EXISTS (FROM feature_columns WHERE type IN {{ WORD_TYPES }});
{% endcall %},
training_rows AS NOT MATERIALIZED (
    SELECT row_id, class, w, w / whole_weight AS share, texts, numbers
    FROM counted_rows, training_size, learner_checked
),
