-- The rows that say what was asked for.
{% from 'fit/model_rows.sql' import shape_row, NOW with context %}
{% from 'fit/variants.sql' import HAS_SEGMENTS, HAS_TIMES, IS_LIMITED with context %}
{% from 'fit/secrets.sql' import without_secrets %}
request_rows AS (
    SELECT 'version' AS statistic, 0 AS value
    UNION ALL BY NAME SELECT 'class' AS statistic, class, class_id AS value FROM classes
    UNION ALL BY NAME SELECT 'given_prior' AS statistic, class, prior AS value FROM given_priors
    UNION ALL BY NAME SELECT 'given_word' AS statistic, word AS level, 1 AS value FROM given_words
    UNION ALL BY NAME SELECT 'kind' AS statistic, model_kind AS text FROM settings
    UNION ALL BY NAME SELECT 'target' AS statistic, label_name AS feature, label_type AS text FROM label_column
    UNION ALL BY NAME SELECT 'type' AS statistic, feature, feature_id AS value, fitted_type AS text FROM feature_columns
    UNION ALL BY NAME SELECT 'storage' AS statistic, feature, level_storage AS text FROM feature_columns
    WHERE type = 'categorical'
    UNION ALL BY NAME
    SELECT 'option' AS statistic, unnest(['smoothing', 'unbiased', 'shrinkage', 'bins', 'vocabulary', 'l2']) AS level,
        unnest([alpha, lost_degree, shrink, bin_count, word_count, penalty]) AS value
    FROM settings
    UNION ALL BY NAME
    SELECT 'option' AS statistic, unnest(['pairs', 'ngrams', 'max_bins', 'min_bin']) AS level,
        unnest([TRY_CAST(pairs AS DOUBLE), nullif(phrase_length, 1), most_bins, least_share]) AS value
    FROM arguments, settings
    UNION ALL BY NAME
    SELECT DISTINCT 'option' AS statistic, 'word_rule' AS level, word_rule AS value FROM feature_columns, settings
    WHERE fitted_type IN ('text', 'word_presence')
    {% call when(HAS_TIMES) %}
    UNION ALL BY NAME
    SELECT 'transform' AS statistic, feature, column_name AS feature2, transform AS text FROM feature_columns
    WHERE transform IS NOT NULL
    {% endcall %}
    {% call when(HAS_SEGMENTS) %}
    UNION ALL BY NAME SELECT 'option' AS statistic, 'by' AS level, by_name AS text FROM label_column
    UNION ALL BY NAME SELECT 'storage' AS statistic, by_name AS feature, by_storage AS text FROM label_column
    {% endcall %}
    {% call when(IS_LIMITED) %}
    UNION ALL BY NAME
    SELECT 'monotone' AS statistic, names[place] AS feature, direction AS text FROM mentions WHERE argument = 'monotone'
    UNION ALL BY NAME
    SELECT 'option' AS statistic, 'monotone' AS level, CASE WHEN all_are_monotone THEN 'auto' ELSE 'given' END AS text
    FROM settings WHERE all_are_monotone OR EXISTS (FROM given_directions)
    UNION ALL BY NAME
    SELECT DISTINCT 'option' AS statistic, 'special' AS level, 1 AS value FROM given_specials WHERE len(specials) > 0
    {% endcall %}
    UNION ALL BY NAME SELECT 'option' AS statistic, 'priors' AS level, prior_rule AS text FROM settings
    UNION ALL BY NAME SELECT 'option' AS statistic, 'weight' AS level, weight_name AS text FROM label_column
    UNION ALL BY NAME
    SELECT 'option' AS statistic, 'positive' AS level, class AS text FROM named_classes WHERE argument = 'positive'
    UNION ALL BY NAME SELECT 'option' AS statistic, 'entity' AS level, entity_name AS text FROM entity_column
    UNION ALL BY NAME
    SELECT 'option' AS statistic, 'frequencies' AS level, TRY_CAST(frequencies AS BOOLEAN)::INTEGER AS value
    FROM arguments
    UNION ALL BY NAME SELECT 'row_weight' AS statistic, row_weight AS value FROM weighting WHERE is_survey
    UNION ALL BY NAME SELECT 'fitted_at' AS statistic, {{ NOW }} AS text
    UNION ALL BY NAME SELECT 'source' AS statistic, {{ without_secrets('source::VARCHAR') }} AS text FROM arguments
    UNION ALL BY NAME SELECT 'left_out' AS statistic, name AS feature, exclusion AS text FROM other_columns
    UNION ALL BY NAME SELECT 'left_out' AS statistic, name AS feature, objection AS text FROM verdicts
    UNION ALL BY NAME {{ shape_row('classes') }}
),
