-- The terms of text and word_presence columns: a line per row, known word and class.
word_terms AS NOT MATERIALIZED (
    SELECT row_id, feature_id, type, word, class_id, term
    FROM (
        -- The empty word stands for a document's log_absence.
        SELECT row_id, feature_id, feature, type,
            unnest(CASE WHEN type = 'text' THEN words ELSE list_distinct(words) || [''] END) AS word
        FROM (
            SELECT *, {{ as_words(as_level()) }} AS words
            FROM {{ cells('source_rows', 'feature_columns', 'type IN ' ~ WORD_TYPES) }})
        WHERE words IS NOT NULL
    ) JOIN (
        SELECT feature, coalesce(level, '') AS word, class_id, value AS term
        FROM parameters JOIN classes USING (class) JOIN feature_columns USING (feature)
        WHERE statistic IN ('log_odds', 'log_absence') OR statistic = 'log_probability' AND type = 'text'
    ) USING (feature, word)
),
