-- The source's column for each of the model's features.
model_features AS MATERIALIZED (
    SELECT *, {{ place_of('feature') }} AS place
    FROM source_header, (
        SELECT feature, max(value) FILTER (statistic = 'type')::BIGINT AS feature_id,
            max(text) FILTER (statistic = 'type') AS type,
            {{ storage_of_levels("max(text) FILTER (statistic = 'storage')", 'level') }} AS fitted_storage,
            coalesce(list(value) FILTER (statistic = 'edge'), []) AS edges,
            max(value) FILTER (statistic = 'limit') AS bound,
            (max(value) FILTER (statistic = 'used') = 1) IS TRUE AS in_block
        FROM parameters WHERE statistic IN ('type', 'storage', 'log_probability', 'edge', 'limit', 'used')
        GROUP BY feature)
),
{% call check('source_checked', after='model_checked') %}
    SELECT format('The source lacks the model''s column {}. Its columns are {}.', {{ listed('missing') }},
        {{ listed('names') }})
    FROM source_header, (SELECT list(feature ORDER BY feature_id) AS missing FROM model_features WHERE place IS NULL)
    WHERE missing IS NOT NULL;

    SELECT format('Column "{}" holds {}, which the model cannot read as {}. Cast it first.', name, sql_type, type)
    FROM model_features JOIN source_columns USING (place)
    WHERE {{ is_nested('sql_type') }} OR {{ is_time('sql_type') }} AND type IN {{ NUMBER_TYPES }};
{% endcall %},
feature_columns AS MATERIALIZED (
    SELECT place, feature_id, feature, type, edges, bound, in_block, storage,
        CASE type WHEN 'categorical' THEN fitted_storage WHEN 'bernoulli' THEN 'boolean'
            ELSE storage END AS level_storage
    FROM model_features JOIN source_columns USING (place), source_checked
),
