-- The parameters of gaussian, poisson and multinomial columns, and of the covariance block of lda and qda.
-- Each list runs over the segments, then the classes if it depends on them, and then the columns.
number_features AS MATERIALIZED (
    SELECT feature_id, feature, place, storage, type <> 'gaussian' AS is_count FROM feature_columns
    WHERE type IN {{ SUMMED_TYPES }}
),
number_statistics AS MATERIALIZED (
    SELECT segment, feature, class,
        {%- for name in ['limit', 'origin', 'used', 'location', 'log_normaliser', 'curvature', 'coefficient', 'rate',
            'missing_weight'] %}
        max(value) FILTER (statistic = '{{ name }}') AS "{{ name }}",
        {%- endfor %}
        max(value) FILTER (statistic IN ('log_rate', 'log_probability')) AS log_share
    FROM segment_models WHERE level IS NULL AND feature IS NOT NULL AND feature2 IS NULL GROUP BY ALL
),
number_limits AS MATERIALIZED (
    SELECT segment, feature_id, feature, is_count, coalesce("limit", 1e15) AS bound,
        coalesce(origin, 0) AS origin, (used = 1) IS TRUE AS in_block
    FROM segment_numbers CROSS JOIN number_features
    LEFT JOIN (FROM number_statistics WHERE class IS NULL) USING (segment, feature)
),
-- A parameter that a type, a kind or a segment does not have is zero.
number_parameters AS MATERIALIZED (
    SELECT segment, class_id, class, feature_id, feature, in_block, number_limits.origin,
        {%- for name in ['location', 'log_normaliser', 'curvature', 'coefficient', 'rate', 'missing_weight',
            'log_share'] %}
        coalesce({{ name }}, 0) AS {{ name }},
        {%- endfor %}
    FROM number_limits CROSS JOIN classes LEFT JOIN number_statistics USING (segment, feature, class)
),
-- One triangle is stored. The matrix of lda, which has no class, is every class's, and only explains a score.
precision_matrices AS (
    SELECT list(entries ORDER BY segment ASC, class_id ASC, feature_id ASC) AS precision_rows
    FROM (
        SELECT own.segment, class_id, own.feature_id, list(coalesce(value, 0) ORDER BY other.feature_id ASC) AS entries
        FROM (
            SELECT number_parameters.* FROM number_parameters, settings
            WHERE model_kind IN {{ "('lda', 'qda')" if explains is defined else "('qda')" }}) AS own
        CROSS JOIN number_features AS other
        LEFT JOIN (
            SELECT DISTINCT segment, unnest([feature, feature2]) AS feature, unnest([feature2, feature]) AS feature2,
                classes.class, value
            FROM segment_models AS stored JOIN classes ON classes.class = coalesce(stored.class, classes.class)
            WHERE statistic = 'precision'
        ) AS cell ON cell.segment = own.segment AND cell.class = own.class AND cell.feature = own.feature
            AND cell.feature2 = other.feature
        GROUP BY own.segment, class_id, own.feature_id)
),
number_lists AS (
    FROM precision_matrices, (
        SELECT count(*) AS number_count, coalesce(list(place ORDER BY feature_id ASC), []) AS number_places,
            list(feature_id ORDER BY feature_id ASC) AS number_ids, list(is_count ORDER BY feature_id ASC)
                AS are_counts,
            bool_and(storage = 'number') AS are_numbers
        FROM number_features
    ), (
        SELECT {% for name, column in [('bounds', 'bound'), ('origins', 'origin'), ('are_in_block', 'in_block')] %}
            list({{ column }} ORDER BY segment ASC, feature_id ASC) AS {{ name }},
            {%- endfor %}
            min(bound) AS least_bound, CASE WHEN bool_or(is_count) THEN 0 ELSE -least_bound END AS least_number
        FROM number_limits
    ), (
        SELECT list(size ORDER BY segment ASC) AS block_sizes
        FROM (SELECT segment, count(*) FILTER (in_block) AS size FROM number_limits GROUP BY segment)
    ), (
        -- With d = x − centre, a term is intercept + (slope − curvature · d) · d.
        SELECT list(of_class ORDER BY segment ASC, class_id ASC) AS formulas
        FROM (
            SELECT segment, class_id, list({
                intercept: log_normaliser - rate, curvature: curvature, if_missing: missing_weight,
                centre: CASE WHEN is_learned THEN origin ELSE location END,
                slope: CASE WHEN is_learned THEN coefficient ELSE log_share END
            } ORDER BY feature_id ASC) AS of_class
            FROM number_parameters, settings GROUP BY segment, class_id)
    ), (
        SELECT
            {%- for name in ['location', 'coefficient'] + (['log_normaliser'] if explains is defined else []) %}
            list(CASE WHEN in_block THEN {{ name }} ELSE 0 END ORDER BY segment ASC, class_id ASC, feature_id ASC)
                AS block_{{ name }}s,
            {%- endfor %}
        FROM number_parameters)
),
