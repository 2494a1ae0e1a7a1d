-- The terms of categorical, bernoulli and binned columns: a line per row, feature and class.
-- What gives no evidence has no line.
level_parameters AS MATERIALIZED (
    SELECT feature_id, class_id, value AS term, {{ match_key('level', 'level_storage', 'storage') }} AS match_key
    FROM parameters JOIN feature_columns USING (feature) JOIN classes USING (class)
    WHERE statistic = 'log_probability' AND type IN {{ LEVEL_TYPES }}
    QUALIFY {{ is_unambiguous('level', 'feature_id, class_id') }}
),
level_terms AS NOT MATERIALIZED (
    SELECT row_id, feature_id, class_id, term
    FROM (
        SELECT row_id, feature_id,
            CASE WHEN type = 'binned' THEN {{ as_bin('x', 'edges') }}
                 ELSE {{ match_key('level', 'storage', 'level_storage') }} END AS match_key
        FROM (
            SELECT *, {{ as_level() }} AS level, CASE WHEN type = 'binned' THEN {{ as_number() }} END AS x
            FROM {{ cells('source_rows', 'feature_columns', 'type IN ' ~ LEVEL_TYPES) }})
    ) JOIN level_parameters USING (feature_id, match_key)
),
