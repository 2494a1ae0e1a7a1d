-- The spec, as the steps of estimate/ take it.
features AS MATERIALIZED (
    SELECT feature_id AS feature, CASE WHEN type IN {{ LEVEL_TYPES }} THEN 'categorical' ELSE type END AS distribution,
        CASE WHEN in_block THEN 0 ELSE feature_id END AS block
    FROM feature_columns
),
options AS MATERIALIZED (
    SELECT model_kind AS kind, row_weight,
        CASE model_kind WHEN 'blend' THEN greatest(alpha, 1e-3) * row_weight ELSE alpha END AS smoothing,
        lost_degree AS unbiased, shrink AS shrinkage,
        CASE WHEN words_are_given THEN 0 ELSE word_count END AS vocabulary, prior_rule AS priors
    FROM settings, weighting
),
given_levels AS MATERIALIZED (
    SELECT feature_id AS feature, {{ exact('level') }} AS level
    FROM (
        SELECT feature_id, unnest(['false', 'true']) AS level FROM feature_columns WHERE type = 'bernoulli'
        UNION ALL SELECT feature_id, unnest(range(len(edges) + 1))::VARCHAR FROM bin_edges
        UNION ALL SELECT feature_id, word FROM feature_columns, given_words WHERE type IN {{ WORD_TYPES }})
),
