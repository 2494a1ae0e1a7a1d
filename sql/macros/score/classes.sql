-- The model's classes, target and options, which are the same for every segment.
classes AS MATERIALIZED (SELECT DISTINCT class, value::BIGINT AS class_id FROM parameters WHERE statistic = 'class'),
label_column AS MATERIALIZED (
    SELECT label_name, {{ storage_of_levels('storage', 'class') }} AS label_storage
    FROM classes, (
        SELECT feature AS label_name, {{ storage_of('text') }} AS storage FROM parameters WHERE statistic = 'target')
    GROUP BY label_name, storage
),
settings AS MATERIALIZED (
    SELECT *, coalesce(list_position(class_names, positive_name), 2) AS positive_id,
        model_kind IN {{ LEARNED_KINDS }} AS is_learned, is_learned OR model_kind = 'blend' AS has_gap_levels
    FROM (
        SELECT max(text) FILTER (statistic = 'kind') AS model_kind,
            max(value) FILTER (statistic = 'temperature') AS temperature,
            max(text) FILTER (statistic = 'option' AND level = 'positive') AS positive_name,
            max(text) FILTER (statistic = 'option' AND level = 'weight') AS weight_name,
            max(text) FILTER (statistic = 'option' AND level = 'by') AS segment_name,
            coalesce(max(value) FILTER (statistic = 'option' AND level = 'ngrams'), 1) AS phrase_length,
            coalesce(max(value) FILTER (statistic = 'option' AND level = 'word_rule'), 1) AS word_rule
        FROM parameters
    ), (SELECT list(class ORDER BY class_id ASC) AS class_names FROM classes)
),
