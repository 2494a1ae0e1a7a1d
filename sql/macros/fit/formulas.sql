-- From `counts` to `segment_parameters`, by the steps of estimate/. It comes after givens.sql.
-- A singular covariance is an error in a model of all segments, which `is_pooled` tells. Any other model is dropped.
{% from 'fit/fragments.sql' import planned_if, with_feature_names, KIND_HAS_BLOCK, KIND_IS_COUNTED with context %}
{% set is_pooled = is_pooled | default('segment = 0') %}
-- word_presence, poisson and multinomial are never inferred.
{% set TYPES_ARE_GIVEN = 'types IS NOT NULL' %}
{% include 'estimate/priors.sql' %},
{% call planned_if(KIND_IS_COUNTED) %}
{% include 'estimate/levels.sql' %},
{% include 'estimate/categorical.sql' %},
{% include 'estimate/vocabulary.sql' %},
{% include 'estimate/text.sql' %},
{% call planned_if(TYPES_ARE_GIVEN) %}
{% include 'estimate/word_presence.sql' %},
{% include 'estimate/poisson.sql' %},
{% include 'estimate/multinomial.sql' %},
{% endcall %}
{% include 'estimate/variances.sql' %},
{% call planned_if(KIND_HAS_BLOCK) %}
{% include 'estimate/correlations.sql' %},
{% include 'fit/inverse.sql' %}
{% endcall %}
pivots AS (
    SELECT segment, owner, feature, 0::DOUBLE AS residual FROM variances WHERE false
    {% call planned_if(KIND_HAS_BLOCK) %}
    UNION ALL SELECT segment, owner, feature, residual FROM swept_rows
    {% endcall %}
),
{% include 'estimate/gaussian.sql' %},
{% call planned_if(KIND_HAS_BLOCK) %}
{% include 'estimate/discriminant.sql' %},
{% endcall %}
{% endcall %}
-- Features whose variances cannot be used. A singular covariance is that of a class.
unusable_features AS (
    SELECT 0 AS feature_id, NULL::VARCHAR AS class WHERE false
    {% call planned_if(KIND_IS_COUNTED) %}
    UNION ALL SELECT feature, NULL FROM variances
    WHERE NOT isfinite(variance + overall_variance) OR NOT isfinite(1 / nullif(variance, 0))
    {% endcall %}
    {% call planned_if(KIND_HAS_BLOCK) %}
    UNION ALL SELECT min(feature), class FROM singular WHERE {{ is_pooled }} GROUP BY segment, class
    {% endcall %}
),
{% call check('estimates_checked') %}
    SELECT CASE WHEN class IS NULL
        THEN format('Column "{}" holds numbers too large or too small to square. Rescale it.', feature)
        ELSE format('The covariance of the class "{}" is singular{{ singular_where | default('') }}: there, "{}" is '
            || 'constant or follows from the columns before it. '
            || 'Fit with more shrinkage, as in shrinkage := 0.1, or use lda.', class, feature) END
    FROM unusable_features JOIN feature_columns USING (feature_id);
{% endcall %},
numbered_parameters AS (
    SELECT *, NULL::BIGINT AS feature, NULL::VARCHAR AS level, NULL::BIGINT AS feature2 FROM prior_parameters
    {% call planned_if(KIND_IS_COUNTED) %}
    UNION ALL BY NAME FROM categorical_parameters
    UNION ALL BY NAME FROM text_parameters
    UNION ALL BY NAME FROM gaussian_parameters
    {% call planned_if(TYPES_ARE_GIVEN) %}
    UNION ALL BY NAME FROM word_presence_parameters
    UNION ALL BY NAME FROM poisson_parameters
    UNION ALL BY NAME FROM multinomial_parameters
    {% endcall %}
    {% endcall %}
    {% call planned_if(KIND_HAS_BLOCK) %}
    UNION ALL BY NAME FROM discriminant_parameters
    {% endcall %}
),
segment_parameters AS (
    SELECT segment, statistic, feature, level, feature2, class, value::DOUBLE AS value
    FROM {{ with_feature_names('numbered_parameters') }}, estimates_checked
    {% call planned_if(KIND_HAS_BLOCK) %} WHERE segment NOT IN (SELECT segment FROM singular) {% endcall %}
)
