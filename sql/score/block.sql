-- lda and qda: the covariance block's term, for the rows that are complete in it.
block_columns AS MATERIALIZED (
    SELECT list(feature_id ORDER BY feature_id) AS feature_ids FROM feature_columns WHERE in_block HAVING count(*) > 0
),
complete_rows AS NOT MATERIALIZED (SELECT row_id, block_xs AS xs FROM number_rows WHERE block_xs IS NOT NULL),
precision_rows AS (
    -- One triangle is stored. The matrix of lda, which has no class, is every class's.
    SELECT feature, class_id, list(value ORDER BY feature_id) AS entries
    FROM (
        SELECT feature, feature2, class AS owner, value FROM parameters WHERE statistic = 'precision'
        UNION SELECT feature2, feature, class, value FROM parameters WHERE statistic = 'precision')
    JOIN (SELECT feature AS feature2, feature_id FROM feature_columns WHERE in_block) USING (feature2)
    JOIN classes ON class = coalesce(owner, class)
    GROUP BY ALL
),
block_parameters AS MATERIALIZED (
    SELECT class_id, any_value(block_offset) AS block_offset, list(entries ORDER BY feature_id) AS matrix,
        {%- for name in ['location', 'log_normaliser', 'coefficient'] %}
        list({{ name }} ORDER BY feature_id) AS {{ name }}s,
        {%- endfor %}
        list(coalesce(origin, 0) ORDER BY feature_id) AS origins
    FROM feature_columns JOIN number_parameters USING (feature_id) JOIN precision_rows USING (feature, class_id)
    JOIN classes USING (class_id)
    LEFT JOIN (SELECT feature, value AS origin FROM parameters WHERE statistic = 'origin') USING (feature)
    WHERE in_block GROUP BY class_id
),
-- With d = x − μ, each column's share of the quadratic form: −½ dⱼ (Σ⁻¹d)ⱼ.
quadratic_shares AS NOT MATERIALIZED (
    SELECT row_id, class_id, block_offset, log_normalisers,
        list_transform(matrix, lambda entries, j: -0.5 * d[j] * list_dot_product(entries, d)) AS shares
    FROM (SELECT *, list_transform(xs, lambda x, j: x - locations[j]) AS d FROM complete_rows, block_parameters)
),
block_scores AS (
    SELECT row_id, class_id, block_offset + list_sum(shares) AS term
    FROM quadratic_shares, settings WHERE model_kind = 'qda'
    UNION ALL
    SELECT row_id, class_id,
        block_offset + list_dot_product(coefficients, list_transform(xs, lambda x, j: x - origins[j]))
    FROM complete_rows, block_parameters, settings WHERE model_kind = 'lda'
),
