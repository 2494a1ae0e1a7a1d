-- The options, checked. Some take several shapes, such as a number or a struct, and JSON reads them all.
{% from 'fit/variants.sql' import IS_LIMITED %}
given_edges AS MATERIALIZED (
    SELECT {{ exact('key') }} AS name, TRY_CAST(value AS DOUBLE[]) AS edges
    FROM json_each((SELECT to_json(bins) FROM arguments)) WHERE key IS NOT NULL
),
given_types AS MATERIALIZED (
    SELECT {{ exact('key') }} AS name, {{ exact("value ->> '$'") }} AS type
    FROM json_each((SELECT to_json(types) FROM arguments))
),
{{ spelled_priors() }},
given_words AS MATERIALIZED (
    SELECT DISTINCT {{ exact(one_case("value ->> '$'")) }} AS word
    FROM json_each((SELECT to_json(vocabulary) FROM arguments)) WHERE key IS NOT NULL
),
{% call when(IS_LIMITED) %}
given_directions AS MATERIALIZED (
    SELECT {{ exact('key') }} AS name, {{ exact("value ->> '$'") }} AS direction
    FROM json_each((SELECT to_json(monotone) FROM arguments)) WHERE key IS NOT NULL
),
-- A lone value counts as a list of one.
given_specials AS MATERIALIZED (
    SELECT {{ exact('key') }} AS name,
        CASE WHEN type = 'ARRAY' THEN TRY_CAST(value AS DOUBLE[]) ELSE [TRY_CAST(value AS DOUBLE)] END AS specials
    FROM json_each((SELECT to_json(special) FROM arguments))
),
{% endcall %}
raw_settings AS MATERIALIZED (
    SELECT CASE WHEN {{ exact('kind') }} = 'gda' THEN 'lda' ELSE {{ exact('kind') }} END AS model_kind,
        model_kind IN {{ COUNTED_KINDS }} AS is_counted, model_kind IN ('lda', 'qda') AS has_block,
        model_kind = 'blend' AS is_blend, TRY_CAST(calibrate AS BOOLEAN) AND NOT is_blend AS is_calibrated,
        TRY_CAST(l2 AS DOUBLE) AS penalty,
        TRY_CAST(ngrams AS DOUBLE) AS phrase_length, 2 AS word_rule,
        TRY_CAST(max_bins AS DOUBLE) AS most_bins,
        TRY_CAST(min_bin AS DOUBLE) AS least_share,
        {{ exact('monotone') }} = 'auto' AS all_are_monotone,
        TRY_CAST(smoothing AS DOUBLE) AS alpha,
        TRY_CAST(shrinkage AS DOUBLE) AS shrink,
        TRY_CAST(unbiased AS BOOLEAN)::INTEGER AS lost_degree,
        CASE WHEN bins IS NULL OR json_type(to_json(bins)) = 'OBJECT' THEN CASE WHEN is_blend THEN 24 ELSE 10 END
            ELSE TRY_CAST(bins AS DOUBLE) END AS bin_count,
        json_type(to_json(vocabulary)) = 'ARRAY' AS words_are_given,
        CASE WHEN words_are_given THEN 50000 ELSE TRY_CAST(vocabulary AS DOUBLE) END AS word_count,
        {{ prior_rule() }} AS prior_rule
    FROM arguments
),
{% set TYPES = "'categorical', 'bernoulli', 'gaussian', 'poisson', 'binned', 'multinomial', 'text', 'word_presence'"
    ~ ", 'time', 'set', 'number'" %}
{% call check('options_checked') %}
    SELECT 'The macros cannot take kind := ''auto''. Name a kind, and compare kinds with bayes_evaluate, '
        || 'or race them in Python or with the sqlbayes command.'
    FROM raw_settings WHERE model_kind = 'auto';

    SELECT format('There is no kind "{}". Choose blend, naive_bayes, lda, qda, logistic or scorecard.',
        coalesce(model_kind, 'NULL'))
    FROM raw_settings WHERE (is_counted OR model_kind IN ('logistic', 'scorecard')) IS NOT TRUE;

    SELECT CASE
        WHEN source IS NULL OR target IS NULL THEN 'Give the names of a source and of its target column.'
        WHEN (isfinite(alpha) AND alpha >= 0) IS NOT TRUE THEN 'smoothing must be a number, 0 or more.'
        WHEN (shrink BETWEEN 0 AND 1) IS NOT TRUE THEN 'shrinkage must be a number from 0 to 1.'
        WHEN lost_degree IS NULL THEN 'unbiased must be true or false.'
        WHEN TRY_CAST(calibrate AS BOOLEAN) IS NULL THEN 'calibrate must be true or false.'
        WHEN (isfinite(penalty) AND penalty >= 0) IS NOT TRUE THEN 'l2 must be a number, 0 or more.'
        WHEN penalty <> 1 AND model_kind <> 'logistic'
            THEN format('l2 does nothing in {}. Leave it out, or use logistic.', model_kind)
        WHEN pairs IS NOT NULL AND model_kind <> 'scorecard'
            THEN format('pairs does nothing in {}. Leave it out.', model_kind)
        WHEN pairs IS NOT NULL AND TRY_CAST(pairs AS DOUBLE) IS DISTINCT FROM 0
            THEN 'A scorecard fitted in SQL has no pairs of columns. '
                || 'Leave pairs out, or fit it in Python or with the sqlbayes command.'
        WHEN (bin_count >= 2 AND isfinite(bin_count) AND bin_count = floor(bin_count)) IS NOT TRUE
            THEN 'bins must be a whole number, 2 or more, or edges by column, as in {age: [18, 65]}.'
        WHEN (word_count >= 1 AND isfinite(word_count) AND word_count = floor(word_count)) IS NOT TRUE
            OR vocabulary::VARCHAR = '[]' OR EXISTS (FROM given_words WHERE word IS NULL)
            THEN 'vocabulary must be a whole number, 1 or more, or a list of words.'
        WHEN json_type(to_json(types)) <> 'OBJECT' THEN 'types must give a type by column, as in {body: ''text''}.'
        WHEN (phrase_length IN (1, 2, 3)) IS NOT TRUE THEN 'ngrams must be 1, 2 or 3.'
        WHEN frequencies::VARCHAR NOT IN ('true', 'false') THEN 'frequencies must be true or false.'
        WHEN frequencies IS NOT NULL AND (weight IS NULL OR model_kind NOT IN ('blend', 'scorecard'))
            THEN 'frequencies says how a blend or a scorecard reads its weight, and does nothing here. Leave it out.'
        WHEN typeof(entity) <> 'VARCHAR' AND entity::VARCHAR <> 'false' THEN 'entity must name a column, or be false.'
        WHEN "by" IS NOT NULL AND NOT is_counted
            THEN format('by is for blend, naive_bayes, lda and qda, not {}. Use one, or leave by out.', model_kind)
        WHEN "by" IS NOT NULL AND is_calibrated
            THEN 'by cannot be used with calibrate, as each segment would need a calibration. Leave one out.'
        END AS message
    FROM raw_settings, arguments WHERE message IS NOT NULL;

    FROM (SELECT NULL::VARCHAR WHERE false)
    {% call when(IS_LIMITED) %}
    UNION ALL
    SELECT CASE
        WHEN model_kind <> 'scorecard' THEN format('{} does nothing in {}. Leave it out, or use scorecard.',
            CASE WHEN max_bins IS NOT NULL THEN 'max_bins' WHEN min_bin IS NOT NULL THEN 'min_bin'
                WHEN monotone IS NOT NULL THEN 'monotone' ELSE 'special' END, model_kind)
        WHEN max_bins IS NOT NULL AND (most_bins BETWEEN 2 AND 1e18 AND most_bins = floor(most_bins)) IS NOT TRUE
            THEN 'max_bins must be a whole number, 2 or more.'
        WHEN min_bin IS NOT NULL AND (least_share BETWEEN 0 AND 0.5) IS NOT TRUE
            THEN 'min_bin must be a share of the rows from 0 to 0.5, as in 0.05.'
        WHEN json_type(to_json(monotone)) <> 'OBJECT' AND NOT all_are_monotone
            OR EXISTS (FROM given_directions WHERE coalesce(direction, '') NOT IN ('up', 'down', 'auto'))
            THEN 'monotone must be ''auto'', or give up, down or auto by column, as in {amount: ''up''}.'
        WHEN json_type(to_json(special)) <> 'OBJECT' OR EXISTS (FROM given_specials
            WHERE name IS NOT NULL
                AND specials IS DISTINCT FROM list_filter(coalesce(specials, []), lambda x: isfinite(x)))
            THEN 'special must give finite numbers by column, as in {income: [-999]}.'
        END AS message
    FROM raw_settings, arguments WHERE message IS NOT NULL
    {% endcall %};

    SELECT format('Column "{}" cannot have the type "{}". Choose from {}.', name, coalesce(type, 'NULL'),
        '{{ TYPES | replace("'", "") }}')
    FROM given_types WHERE coalesce(type, '') NOT IN ({{ TYPES }});

    SELECT format('Column "{}" cannot have the type "number" in {}, as only a blend has it. Make it gaussian.',
        name, model_kind)
    FROM given_types, raw_settings WHERE type = 'number' AND NOT is_blend;

    SELECT format('The edges of "{}" in bins must be a list of finite numbers that increase.', name)
    FROM given_edges
    WHERE (len(edges) > 0
        AND edges = list_sort(list_distinct(list_filter(edges, lambda x: isfinite(x))), 'ASC')) IS NOT TRUE;

    {{ unreadable_priors() }};
{% endcall %},
{% if has_folds_argument is defined %}{% include 'folds/options.sql' %}{% endif %}
settings AS MATERIALIZED (SELECT raw_settings.* FROM raw_settings, options_checked),
