-- The spec of the stored model, in the steps that bayes_fit makes from its arguments.
{{ checked_model('model') }},
settings AS MATERIALIZED (
    SELECT max(text) FILTER (statistic = 'kind') AS model_kind,
        {%- for name, option in [('alpha', 'smoothing'), ('lost_degree', 'unbiased'), ('shrink', 'shrinkage'),
            ('bin_count', 'bins'), ('word_count', 'vocabulary')] %}
        max(value) FILTER (statistic = 'option' AND level = '{{ option }}') AS {{ name }},
        {%- endfor %}
        {%- for name, option in [('phrase_length', 'ngrams'), ('word_rule', 'word_rule'), ('past_decay', 'decay')] %}
        coalesce(max(value) FILTER (statistic = 'option' AND level = '{{ option }}'), 1) AS {{ name }},
        {%- endfor %}
        max(text) FILTER (statistic = 'option' AND level = 'priors') AS prior_rule,
        bool_or(statistic = 'given_word') AS words_are_given,
        bool_or(statistic = 'calibration') AS is_calibrated,
        max(value) FILTER (statistic = 'temperature') AS temperature
    FROM model_rows
),
stored_label AS MATERIALIZED (
    SELECT feature AS label_name, text AS label_type, {{ storage_of('text') }} AS label_storage,
        (SELECT max(text) FROM model_rows WHERE statistic = 'option' AND level = 'weight') AS weight_name,
        (SELECT max(text) FROM model_rows WHERE statistic = 'option' AND level = 'by') AS by_name
    FROM model_rows WHERE statistic = 'target'
),
stored_features AS MATERIALIZED (
    SELECT feature, max(value) FILTER (statistic = 'type')::BIGINT AS feature_id,
        max(text) FILTER (statistic = 'type') AS fitted_type, {{ counted_type('fitted_type') }} AS type,
        max(text) FILTER (statistic = 'transform') AS transform,
        coalesce(max(feature2) FILTER (statistic = 'transform'), feature) AS column_name,
        CASE WHEN type = 'bernoulli' THEN 'boolean' ELSE max(text) FILTER (statistic = 'storage') END AS level_storage,
        coalesce(list(value ORDER BY value ASC) FILTER (statistic = 'edge'), []) AS given_edges,
        {%- for name in ['low', 'centre', 'high'] %}
        max(value) FILTER (statistic = '{{ name }}') AS {{ name }},
        {%- endfor %}
        bool_or(statistic = 'used') AS in_block
    FROM model_rows WHERE statistic IN ('type', 'transform', 'storage', 'edge', 'used', 'low', 'centre', 'high')
    GROUP BY feature HAVING fitted_type IS NOT NULL
),
stored_classes AS MATERIALIZED (SELECT class FROM model_rows WHERE statistic = 'class'),
weighting AS (SELECT coalesce(max(value), 1) AS row_weight FROM model_rows WHERE statistic = 'row_weight'),
-- A blend keeps its terms, its weights and its scales.
blend_terms AS MATERIALIZED (
    SELECT feature_id, feature, level AS term, value AS weight,
        row_number() OVER (ORDER BY feature_id ASC NULLS LAST, level ASC) AS term_id
    FROM model_rows LEFT JOIN stored_features USING (feature) WHERE statistic = 'term_weight'
),
learned_weights AS (SELECT 0 AS fit, term_id, weight FROM blend_terms),
learned_biases AS (SELECT 0 AS fit, class, value AS bias FROM model_rows WHERE statistic = 'bias'),
given_words AS MATERIALIZED (
    SELECT DISTINCT {{ one_case('level') }} AS word FROM model_rows WHERE statistic = 'given_word'
),
given_priors AS MATERIALIZED (SELECT class, value AS prior FROM model_rows WHERE statistic = 'given_prior'),
