-- text, word_presence and set: the rows that have a text, those that hold each word, and how often each occurs.
{% from 'fit/cells.sql' import feature_words with context %}
documents AS MATERIALIZED (
    SELECT part, feature_id, type, class, n, {{ feature_words('level') }} AS words
    FROM tallies, settings WHERE type IN {{ WORD_TYPES }} AND level IS NOT NULL
),
word_tallies AS (
    SELECT part, 'count' AS statistic, feature_id AS feature, NULL AS level, class, fsum(n) AS value
    FROM documents WHERE words IS NOT NULL GROUP BY part, feature_id, class
    UNION ALL
    SELECT part, 'rows_with', feature_id, word, class, fsum(n)
    FROM (SELECT part, feature_id, class, n, unnest({{ exact_list('list_distinct(words)') }}) AS word FROM documents)
    GROUP BY part, feature_id, word, class
    UNION ALL
    SELECT part, 'occurrences', feature_id, word, class, fsum(n)
    FROM (SELECT part, feature_id, class, n, unnest(words) AS word FROM documents WHERE type = 'text')
    GROUP BY part, feature_id, word, class
),
