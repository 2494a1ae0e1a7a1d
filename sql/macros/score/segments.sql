-- `segment_models`: a whole model per `segment`. Segment 0 is the model of all rows, which also scores the rows of any
-- segment that was too small to fit, and so has no intercept.
fitted_segments AS MATERIALIZED (
    SELECT level2, row_number() OVER (ORDER BY level2 ASC) AS segment
    FROM model_rows WHERE statistic = 'intercept' AND level2 IS NOT NULL GROUP BY level2
),
segment_models AS NOT MATERIALIZED (
    SELECT 0 AS segment, * FROM parameters
    UNION ALL SELECT segment, model_rows.* REPLACE (NULL AS level2) FROM model_rows JOIN fitted_segments USING (level2)
),
-- The source's column that names a row's segment. A model without segments has a row of NULLs.
segment_column AS MATERIALIZED (
    SELECT segment_name, place, storage, sql_type, level_storage, NULL::VARCHAR AS missing_level
    FROM (SELECT segment_name, {{ place_of('segment_name') }} AS place FROM settings, source_header)
    LEFT JOIN source_columns USING (place), (
        SELECT max(text) AS level_storage FROM model_rows, settings
        WHERE statistic = 'storage' AND feature = segment_name)
),
{% call check('segment_checked', after='source_checked') %}
    SELECT CASE
        WHEN place IS NULL THEN format('{{ source_title | default('The source') }} lacks the model''s column "{}", '
            || 'which names its segments. Add it, or rename one of {}.', segment_name, {{ listed('names') }})
        WHEN {{ is_nested('sql_type') }}
            THEN format('Column "{}" holds {}, which cannot name a segment. Cast it first.', segment_name, sql_type)
        END AS message
    FROM segment_column, source_header WHERE segment_name IS NOT NULL AND message IS NOT NULL;
{% endcall %},
segment_keys AS MATERIALIZED (
    SELECT segment, level, {{ key_of_level() }} AS match_key
    FROM (SELECT DISTINCT level2 AS level FROM model_rows WHERE statistic = 'count' AND level2 IS NOT NULL)
    LEFT JOIN (SELECT level2 AS level, segment FROM fitted_segments) USING (level), segment_column, segment_checked
    QUALIFY {{ is_unambiguous('level', 'true') }}
),
