-- `recounted_rows`: the rows of the new model, but for its version, time, source, batches, decay and word rule.
-- The macro gives `new_classes`, which the label's type must hold.
{% from 'fit/model_rows.sql' import shape_row, CLASS_POSITION with context %}
recounted_classes AS MATERIALIZED (
    SELECT class, value AS prior, {{ CLASS_POSITION }} AS class_id
    FROM estimated, stored_label WHERE statistic = 'prior' AND level2 IS NULL
),
-- Widen the label's type if a new class does not fit it: to a larger integer, or to a double for a fraction.
widened_label AS (
    SELECT label_name, CASE
        WHEN label_storage <> 'number' OR label_type = 'FLOAT' OR largest IS NULL THEN label_type
        WHEN NOT (are_integers AND regexp_matches(label_type, 'INT|,0\)')) THEN 'DOUBLE'
        WHEN largest < 1::HUGEINT << coalesce(bits, 0) THEN label_type
        WHEN largest < 1::HUGEINT << 63 AND bits IS NOT NULL THEN 'BIGINT'
        ELSE 'DECIMAL(38,0)' END AS label_type
    FROM stored_label
    LEFT JOIN (VALUES ('TINYINT', 7), ('SMALLINT', 15), ('INTEGER', 31), ('BIGINT', 63)) AS widths(label_type, bits)
        USING (label_type), (
        SELECT bool_and(regexp_full_match(class, '-?\d+')) AS are_integers,
            max(coalesce(TRY_CAST(ltrim(class, '-') AS HUGEINT), 0)) AS largest
        FROM new_classes)
),
-- A calibration stays as it was fitted, as a blend's biases do, for the classes that remain.
calibrations AS (
    SELECT class, value AS calibration FROM model_rows SEMI JOIN recounted_classes USING (class)
    WHERE statistic = 'calibration'
),
recounted_rows AS (
    FROM model_rows
    WHERE statistic IN ('kind', 'type', 'transform', 'storage', 'given_prior', 'edge', 'left_out',
        'temperature', 'unconverged', 'low', 'centre', 'high', 'term_weight', 'weight_rows', 'row_weight')
        OR statistic = 'option' AND level NOT IN ('decay', 'word_rule')
    UNION ALL BY NAME SELECT 'target' AS statistic, label_name AS feature, label_type AS text FROM widened_label
    UNION ALL BY NAME SELECT 'given_word' AS statistic, word AS level, 1 AS value FROM given_words
    UNION ALL BY NAME FROM counted
    UNION ALL BY NAME FROM estimated
    UNION ALL BY NAME
    SELECT unnest(['class', 'calibration', 'bias', 'intercept']) AS statistic, class,
        unnest([class_id, calibration, bias, temperature * {{ safe_ln('prior') }} + coalesce(calibration, bias, 0)])
            AS value
    FROM recounted_classes LEFT JOIN calibrations USING (class) LEFT JOIN learned_biases USING (class), settings
    UNION ALL BY NAME {{ shape_row('recounted_classes') }}
),
