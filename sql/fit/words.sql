-- text and word_presence. Every word is counted, and the vocabulary picks those that score.
documents AS NOT MATERIALIZED (FROM tallies WHERE type IN {{ WORD_TYPES }} AND level IS NOT NULL),
document_counts AS MATERIALIZED (SELECT feature, class, fsum(n) AS documents FROM documents GROUP BY ALL),
word_counts AS MATERIALIZED (
    SELECT feature, type, class, word, fsum(n) AS rows_with, fsum(n * repeats) AS occurrences
    FROM (
        SELECT feature, type, class, document, n, word, count(*) AS repeats
        FROM (
            SELECT *, unnest({{ as_words('level') }}) AS word
            FROM (SELECT *, row_number() OVER () AS document FROM documents))
        GROUP BY ALL)
    GROUP BY ALL
),
known_words AS (
    SELECT feature, type, word FROM word_counts, settings WHERE NOT words_are_given
    GROUP BY feature, type, word, word_count
    QUALIFY row_number() OVER (PARTITION BY feature ORDER BY round(sum(rows_with), 6) DESC, encode(word)) <= word_count
    UNION ALL
    SELECT feature, type, word FROM feature_columns, given_words WHERE type IN {{ WORD_TYPES }}
),
word_estimates AS MATERIALIZED (
    SELECT feature, type, word, class, {{ smoothed_share('occurrences', 'feature, class') }} AS share,
        nullif(coalesce(documents, 0) + 2 * alpha, 0) AS trials,
        coalesce((coalesce(rows_with, 0) + alpha) / trials, 0.5) AS present,
        -- Fractional weights can leave a trace where every row holds the word.
        documents - coalesce(rows_with, 0) AS rows_without,
        coalesce((CASE WHEN rows_without > 1e-11 * documents THEN rows_without ELSE 0 END + alpha) / trials,
            0.5) AS absent
    FROM known_words CROSS JOIN classes
    LEFT JOIN word_counts USING (feature, type, word, class)
    LEFT JOIN document_counts USING (feature, class), settings
),
word_rows AS (
    SELECT 'rows_with' AS statistic, feature, word AS level, class, rows_with AS value FROM word_counts
    UNION ALL SELECT 'occurrences', feature, word, class, occurrences FROM word_counts WHERE type = 'text'
    UNION ALL SELECT 'count', feature, NULL, class, documents FROM document_counts
    UNION ALL SELECT 'given_word', NULL, word, NULL, 1 FROM given_words
    UNION ALL
    SELECT 'log_probability', feature, word, class,
        CASE WHEN type = 'text' THEN {{ safe_ln('share') }} ELSE {{ safe_ln('present') }} END
    FROM word_estimates
    UNION ALL
    SELECT 'log_odds', feature, word, class, {{ safe_ln('present') }} - {{ safe_ln('absent', '-1e7') }}
    FROM word_estimates WHERE type = 'word_presence'
    UNION ALL
    SELECT 'log_absence', feature, NULL, class,
        coalesce(fsum({{ safe_ln('absent', '-1e7') }}) FILTER (word IS NOT NULL), 0)
    FROM feature_columns CROSS JOIN classes LEFT JOIN word_estimates USING (feature, type, class)
    WHERE type = 'word_presence' GROUP BY ALL
),
