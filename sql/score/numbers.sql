-- The terms of gaussian, poisson and multinomial columns: a list per row and class, in the order of the features.
number_columns AS MATERIALIZED (
    SELECT list(feature_id ORDER BY feature_id) AS feature_ids, list(place ORDER BY feature_id) AS places,
        list(coalesce(bound, 1e15) ORDER BY feature_id) AS bounds,
        list(type <> 'gaussian' ORDER BY feature_id) AS are_counts,
        list(in_block ORDER BY feature_id) AS are_in_block
    FROM feature_columns WHERE type IN {{ SUMMED_TYPES }} HAVING count(*) > 0
),
number_parameters AS MATERIALIZED (
    SELECT feature_id, class_id,
        {%- for name in ['location', 'log_normaliser', 'curvature', 'coefficient', 'rate'] %}
        coalesce(max(value) FILTER (statistic = '{{ name }}'), 0) AS {{ name }},
        {%- endfor %}
        coalesce(max(value) FILTER (statistic IN ('log_rate', 'log_probability')), 0) AS slope
    FROM parameters JOIN classes USING (class) JOIN feature_columns USING (feature)
    WHERE type IN {{ SUMMED_TYPES }} GROUP BY ALL
),
readings AS (
    SELECT row_id, are_in_block,
        list_transform(list_transform(places, lambda p: {{ number_at('p') }}), lambda x, j: CASE
            WHEN isfinite(x) AND (x >= 0 OR NOT are_counts[j]) THEN greatest(-bounds[j], least(x, bounds[j])) END) AS xs
    FROM source_rows, number_columns
),
-- In lda and qda, a row that is complete in the block is scored by it. Only its other columns are scored here.
number_rows AS MATERIALIZED (
    SELECT row_id, CASE WHEN is_complete THEN in_block END AS block_xs,
        CASE WHEN is_complete THEN list_transform(xs, lambda x, j: CASE WHEN NOT are_in_block[j] THEN x END)
            ELSE xs END AS xs
    FROM (
        SELECT *, list_where(xs, are_in_block) AS in_block,
            list_count(in_block) = nullif(len(in_block), 0) AS is_complete
        FROM readings)
),
number_terms AS NOT MATERIALIZED (
    -- One formula serves the three types, since a parameter that a type lacks is zero. A missing value's term is NULL.
    SELECT row_id, class_id, list_transform(xs, lambda x, j:
        constants[j] + slopes[j] * x - curvatures[j] * (x - locations[j]) * (x - locations[j])) AS terms
    FROM (FROM number_rows WHERE list_count(xs) > 0), (
        SELECT class_id, list(log_normaliser - rate ORDER BY feature_id) AS constants,
            list(slope ORDER BY feature_id) AS slopes,
            list(curvature ORDER BY feature_id) AS curvatures, list(location ORDER BY feature_id) AS locations
        FROM number_parameters GROUP BY class_id)
),
