-- The model's features, and the source's column for each.
model_features AS MATERIALIZED (
    SELECT *, {{ place_of('column_name') }} AS place
    FROM source_header, (
        SELECT feature, max(value) FILTER (statistic = 'type')::BIGINT AS feature_id,
            max(text) FILTER (statistic = 'type') AS fitted_type,
            coalesce(max(feature2) FILTER (statistic = 'transform'), feature) AS column_name,
            max(text) FILTER (statistic = 'transform') AS transform,
            list(value ORDER BY value ASC) FILTER (statistic = 'special') AS specials,
            list('[' || level || ']' ORDER BY value ASC) FILTER (statistic = 'special') AS special_levels,
            max(text) FILTER (statistic = 'storage') AS fitted_storage,
            coalesce(list(value ORDER BY value ASC) FILTER (statistic = 'edge'), []) AS edges,
            coalesce(list(value ORDER BY value ASC) FILTER (statistic = 'band_edge'), []) AS band_edges,
            CASE WHEN any_value(has_gap_levels)
                THEN {{ missing_level('level', "statistic = 'count'") }} END AS missing_level
        FROM parameters, settings
        WHERE statistic IN ('type', 'storage', 'edge', 'band_edge', 'transform', 'special')
            OR has_gap_levels AND statistic = 'count' AND level IS NOT NULL
        GROUP BY feature HAVING fitted_type IS NOT NULL)
),
{% call check('source_checked', after=none if segmented is defined else 'model_checked') %}
    {%- if segmented is not defined %}
    SELECT 'source is NULL. Give the name of a table or file, or a query.' FROM arguments WHERE source IS NULL;
    {% endif %}
    SELECT format('{{ source_title | default('The source') }} lacks the model''s column {}. '
        || 'Add it, or rename one of {}.', {{ listed('missing') }}, {{ listed('names') }})
    FROM source_header, (
        SELECT list(column_name ORDER BY first_id ASC) AS missing
        FROM (SELECT column_name, min(feature_id) AS first_id FROM model_features WHERE place IS NULL GROUP BY ALL))
    WHERE missing IS NOT NULL;

    SELECT format('Column "{}" holds {}, which the model cannot read as {}. Cast it first.',
        name, sql_type, fitted_type)
    FROM model_features JOIN source_columns USING (place)
    WHERE {{ is_nested('sql_type') }} AND NOT (fitted_type = 'set' AND {{ is_list('sql_type') }})
        OR {{ is_time('sql_type') }} AND fitted_type IN {{ NUMBER_TYPES }};
{% endcall %},
{% call small('feature_columns') %}
    -- `type` says how a column is read. A scorecard bins every number and counts each word once,
    -- and logistic takes a count for a number like any other.
    SELECT place, feature_id, feature, fitted_type, edges, band_edges, missing_level, storage, sql_type,
        column_name, transform, specials, special_levels,
        CASE WHEN fitted_type = 'time' THEN 'categorical' WHEN fitted_type = 'set' THEN 'word_presence'
             WHEN model_kind = 'scorecard' AND fitted_type IN {{ NUMBER_TYPES }} OR fitted_type = 'number' THEN 'binned'
             WHEN model_kind = 'scorecard' AND fitted_type = 'text' THEN 'word_presence'
             WHEN model_kind = 'logistic' AND fitted_type IN {{ SUMMED_TYPES }} THEN 'gaussian'
             ELSE fitted_type END AS type,
        CASE fitted_type WHEN 'categorical' THEN fitted_storage WHEN 'bernoulli' THEN 'boolean'
            ELSE storage END AS level_storage
    FROM model_features JOIN source_columns USING (place), settings, source_checked
{% endcall %},
