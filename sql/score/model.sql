-- The model's table, checked.
stored_rows AS MATERIALIZED (
    -- The empty branch supplies any column that is missing, so that a table which is no model gets to the check.
    SELECT statistic::VARCHAR AS statistic, feature::VARCHAR AS feature, level::VARCHAR AS level,
        feature2::VARCHAR AS feature2, level2::VARCHAR AS level2, class::VARCHAR AS class,
        TRY_CAST(value AS DOUBLE) AS value, text::VARCHAR AS text
    FROM (
        FROM "sqlbayes model"
        UNION ALL BY NAME
        SELECT NULL AS statistic, NULL AS feature, NULL AS level, NULL AS feature2, NULL AS level2, NULL AS class,
            NULL AS value, NULL AS text
        WHERE false)
),
{% call check('model_checked') %}
    SELECT CASE
        WHEN model IS NULL OR source IS NULL THEN 'Give the names of a model and of a source.'
        WHEN format_number IS NULL
            THEN format('"{}" is not a model. Give the table that bayes_fit made first, and then the rows to score.',
                model)
        WHEN format_number <> 1
            THEN format('"{}" is a model of format {:g}, and these macros read format 1. Upgrade sqlbayes.', model,
                format_number)
        WHEN seals IS DISTINCT FROM [(size::DOUBLE, digest)]
            THEN format('The model "{}" was edited or cut short: its checksum does not match. Fit or copy it again.',
                model)
        WHEN model_kind NOT IN ('naive_bayes', 'lda', 'qda')
            THEN format('"{}" is a {} model, which the bayes_ macros cannot score. Use its own macro, {}_predict.',
                model, model_kind, replace(model, '"', ''))
        END AS message
    FROM arguments, (
        SELECT max(value) FILTER (statistic = 'format') AS format_number,
            max(text) FILTER (statistic = 'kind') AS model_kind,
            list((value, text)) FILTER (statistic = 'checksum') AS seals
        FROM stored_rows
    ), (
        SELECT count(*) AS size, {{ checksum() }} AS digest
        FROM stored_rows WHERE statistic IS DISTINCT FROM 'checksum')
    WHERE message IS NOT NULL;
{% endcall %},
parameters AS MATERIALIZED (SELECT stored_rows.* FROM stored_rows, model_checked),
classes AS MATERIALIZED (
    SELECT class, max(value) FILTER (statistic = 'class')::BIGINT AS class_id,
        max(value) FILTER (statistic = 'intercept') AS intercept,
        max(value) FILTER (statistic = 'offset') AS block_offset
    FROM parameters WHERE statistic IN ('class', 'intercept', 'offset') GROUP BY class
),
label_column AS MATERIALIZED (
    SELECT label_name, {{ storage_of_levels('storage', 'class') }} AS label_storage
    FROM classes, (
        SELECT feature AS label_name, {{ storage_of('text') }} AS storage FROM parameters WHERE statistic = 'target')
    GROUP BY label_name, storage
),
{{ class_keys('classes') }},
settings AS MATERIALIZED (
    SELECT *, coalesce(list_position(class_names, positive_name), 2) AS positive_id
    FROM (
        SELECT max(text) FILTER (statistic = 'kind') AS model_kind,
            max(value) FILTER (statistic = 'temperature') AS temperature,
            max(text) FILTER (statistic = 'option' AND level = 'positive') AS positive_name,
            max(text) FILTER (statistic = 'option' AND level = 'weight') AS weight_name,
            list(class ORDER BY value) FILTER (statistic = 'class') AS class_names
        FROM parameters)
),
