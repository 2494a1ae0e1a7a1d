-- `naive_parameters`: what naive Bayes would estimate from the counts of a model that stores no distributions.
option_values AS MATERIALIZED (
    SELECT
        {%- for name in ['smoothing', 'unbiased', 'shrinkage', 'bins', 'vocabulary', 'l2', 'ngrams'] %}
        max(value) FILTER (statistic = 'option' AND level = '{{ name }}') AS {{ name }},
        {%- endfor %}
        count(*) FILTER (statistic = 'given_word') > 0 AS words_are_given
    FROM parameters
),
estimated AS MATERIALIZED (
    WITH counts AS MATERIALIZED (
        SELECT 0 AS segment, statistic, one.feature_id AS feature, level, other.feature_id AS feature2, class, value
        FROM parameters LEFT JOIN described AS one USING (feature)
        LEFT JOIN described AS other ON other.feature = parameters.feature2, settings
        WHERE model_kind = 'logistic' AND statistic IN ('count', 'sum', 'mean', 'scatter', 'rows_with', 'occurrences')
    ),
    features AS MATERIALIZED (
        SELECT feature_id AS feature, feature_id AS block,
            CASE WHEN type IN {{ LEVEL_TYPES }} THEN 'categorical' ELSE type END AS distribution
        FROM described
    ),
    options AS MATERIALIZED (
        SELECT 'naive_bayes' AS kind, smoothing, unbiased, shrinkage, 'learned' AS priors,
            CASE WHEN words_are_given THEN 0 ELSE vocabulary END AS vocabulary
        FROM option_values
    ),
    given_priors AS (SELECT class, value AS prior FROM parameters WHERE false),
    given_levels AS (
        SELECT feature_id AS feature, unnest(CASE type WHEN 'bernoulli' THEN ['false', 'true'] ELSE ['0'] END) AS level
        FROM described WHERE type IN ('bernoulli', 'binned')
        UNION ALL
        SELECT feature_id, level FROM parameters JOIN described USING (feature)
        WHERE statistic = 'edge' AND type = 'binned'
        UNION ALL
        SELECT feature_id, level FROM parameters, described WHERE statistic = 'given_word' AND type IN {{ WORD_TYPES }}
    ),
    {%- for name in ['priors', 'levels', 'categorical', 'poisson', 'multinomial', 'vocabulary', 'text', 'word_presence',
        'variances'] %}
    {% include 'estimate/' ~ name ~ '.sql' %}{{ ',' if not loop.last }}
    {%- endfor %}
    SELECT unnest(['location', 'variance']) AS statistic, feature, class, unnest([location, variance]) AS value
    FROM variances
    {%- for name in ['categorical', 'poisson', 'multinomial', 'text', 'word_presence'] %}
    UNION ALL BY NAME FROM {{ name }}_parameters
    {%- endfor %}
),
naive_parameters AS (
    SELECT statistic, described.feature, level, class, value FROM estimated JOIN described ON feature_id = estimated.feature
),
