-- Each term's share of the log odds. A term is known by its feature_id (for a pair, its table_id) and its `word`.
-- The terms that belong to no one feature come first and last.
{% set PRIOR, CORRELATION, ABSENT, TOGETHER = 0, 1000001, 1000002, 1000003 %}
{% include 'explain/amounts.sql' %}
differences AS MATERIALIZED (
    SELECT row_id, feature_id, word, CASE WHEN feature_id = {{ PRIOR }} THEN 1 ELSE temperature END * sum(amount)
        AS difference
    FROM amounts, settings GROUP BY row_id, feature_id, word, temperature
),
-- Every term but a word gets a line, with or without evidence.
terms AS (
    SELECT row_id, feature_id, NULL AS word, term, CASE WHEN other IS NULL THEN shown[one]
        ELSE coalesce(shown[one], 'NULL') || {{ TIMES }} || coalesce(shown[other], 'NULL') END AS value
    FROM row_amounts, (
        SELECT feature_id, feature AS term, feature_id AS one, NULL AS other FROM feature_columns
        WHERE type NOT IN {{ WORD_TYPES }}
        UNION ALL
        SELECT table_id, feature || {{ TIMES }} || feature2, table_id >> 32, table_id - (table_id >> 32 << 32)
        FROM lookup_tables WHERE feature2 IS NOT NULL)
    UNION ALL
    SELECT row_id, feature_id, word, feature, word FROM differences JOIN feature_columns USING (feature_id)
    WHERE word IS NOT NULL
    UNION ALL
    SELECT row_id, feature_id, NULL, term, NULL
    FROM {{ ROW_IDS }}, (
        SELECT {{ PRIOR }} AS feature_id, '(prior)' AS term
        UNION SELECT {{ CORRELATION }}, '(correlation)' FROM feature_columns, settings
            WHERE type = 'gaussian' AND model_kind IN ('lda', 'qda')
        UNION SELECT {{ TOGETHER }}, '(numbers together)' FROM block_numbers
        UNION SELECT {{ ABSENT }}, '(absent words)' FROM feature_columns, settings
            WHERE type = 'word_presence' AND NOT is_learned)
),
evidence_lines AS (
    SELECT terms.*, CASE
        WHEN NOT is_possible THEN NULL
        WHEN abs(difference) > CASE WHEN terms.feature_id = {{ ABSENT }} THEN 5e6 ELSE 1e190 END
            THEN sign(difference) * 'inf'::DOUBLE
        ELSE coalesce(difference, 0) END AS evidence
    FROM terms
    LEFT JOIN differences ON differences.row_id = terms.row_id AND differences.feature_id = terms.feature_id
        AND differences.word IS NOT DISTINCT FROM terms.word
    JOIN row_amounts ON row_amounts.row_id = terms.row_id
),
ranked_lines AS MATERIALIZED (
    -- The prior has rank 0, so `top` never hides it.
    SELECT row_id, term, value, evidence, row_number() OVER (PARTITION BY row_id ORDER BY
            feature_id <> {{ PRIOR }} ASC, CASE WHEN top IS NOT NULL THEN abs(evidence) END DESC NULLS LAST,
            feature_id ASC, word ASC NULLS LAST) - 1 AS rank,
        (rank > TRY_CAST(top AS DOUBLE)) IS TRUE AS is_weak
    FROM evidence_lines, arguments
),
outputs AS (
    SELECT row_id, term, value, evidence, rank FROM ranked_lines WHERE NOT is_weak
    UNION ALL SELECT row_id, '(other)', NULL, sum(evidence), min(rank) FROM ranked_lines WHERE is_weak GROUP BY row_id
)
