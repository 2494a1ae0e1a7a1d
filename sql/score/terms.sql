-- The naive Bayes terms: a line per row, feature and class. What gives no evidence has no line.
level_parameters AS MATERIALIZED (
    SELECT feature_id, class_id, value AS term, {{ match_key('level', 'level_storage', 'storage') }} AS match_key
    FROM parameters JOIN feature_columns USING (feature) JOIN classes USING (class)
    WHERE statistic = 'log_probability' AND type IN ('categorical', 'bernoulli', 'binned')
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
            FROM {{ cells('source_rows', 'feature_columns', "type IN ('categorical', 'bernoulli', 'binned')") }})
    ) JOIN level_parameters USING (feature_id, match_key)
),
-- One formula serves gaussian, poisson and multinomial, since a parameter that a type lacks is zero.
number_terms AS NOT MATERIALIZED (
    SELECT row_id, feature_id, class_id,
        log_normaliser - curvature * (x - location) * (x - location) + slope * x - rate AS term
    FROM (
        SELECT row_id, feature_id, feature, {{ clamped('reading', 'coalesce(bound, 1e15)') }} AS x
        FROM (
            SELECT *, {{ as_number() }} AS reading
            FROM {{ cells('(FROM source_rows ANTI JOIN complete_rows USING (row_id))', 'feature_columns', "in_block") }}
            UNION ALL
            SELECT *, {{ as_number() }}
            FROM {{ cells('source_rows', 'feature_columns', "type IN ('gaussian', 'poisson', 'multinomial') AND in_block IS NULL") }})
        WHERE isfinite(reading) AND (type = 'gaussian' OR reading >= 0)
    ) JOIN number_parameters USING (feature)
),
word_terms AS NOT MATERIALIZED (
    SELECT row_id, feature_id, type, word, class_id, term
    FROM (
        -- The empty word stands for a document's log_absence.
        SELECT row_id, feature_id, feature, type,
            unnest(CASE WHEN type = 'text' THEN words ELSE list_distinct(words) || [''] END) AS word
        FROM (
            SELECT *, {{ as_words(as_level()) }} AS words
            FROM {{ cells('source_rows', 'feature_columns', "type IN ('text', 'word_presence')") }})
        WHERE words IS NOT NULL
    ) JOIN (
        SELECT feature, coalesce(level, '') AS word, class_id, value AS term
        FROM parameters JOIN classes USING (class) WHERE statistic IN ('log_probability', 'log_odds', 'log_absence')
    ) USING (feature, word)
),
