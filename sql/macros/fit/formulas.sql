-- From `counts` to `segment_parameters`, by the steps of estimate/ and blend/. It comes after givens.sql.
-- A singular covariance is an error in a model of all segments. Any other model is dropped.
{% from 'fit/model_rows.sql' import with_feature_names with context %}
{% from 'fit/parts.sql' import FOLD, INNER with context %}
{% from 'fit/variants.sql' import planned_if, IS_BLEND, KIND_HAS_BLOCK, KIND_IS_COUNTED with context %}
{% set IS_TEXTBOOK = KIND_IS_COUNTED ~ ' AND NOT ' ~ IS_BLEND %}
-- poisson and multinomial are never inferred, word_presence only in a blend, and gaussian only outside one.
{% set TYPES_ARE_GIVEN = KIND_IS_COUNTED ~ ' AND types IS NOT NULL' %}
{% set HAS_PRESENCE = TYPES_ARE_GIVEN ~ ' OR ' ~ IS_BLEND %}
{% set HAS_GAUSSIANS = TYPES_ARE_GIVEN ~ ' OR ' ~ IS_TEXTBOOK %}
{% set HAS_MATRICES = KIND_HAS_BLOCK ~ ' OR ' ~ IS_BLEND %}
{% macro steps(condition, files) %}
{% call planned_if(condition) %}{% for file in files %}{% include file %},
{% endfor %}{% endcall %}
{% endmacro %}
{% macro also(condition, query) %}
{% call planned_if(condition) %} UNION ALL BY NAME {{ query }} {% endcall %}
{% endmacro %}
{% include 'estimate/priors.sql' %},
{{ steps(IS_TEXTBOOK, ['estimate/levels.sql', 'estimate/categorical.sql']) }}
{{ steps(KIND_IS_COUNTED, ['estimate/vocabulary.sql', 'estimate/text.sql']) }}
{{ steps(HAS_PRESENCE, ['estimate/word_presence.sql']) }}
{{ steps(TYPES_ARE_GIVEN, ['estimate/poisson.sql', 'estimate/multinomial.sql']) }}
{{ steps(HAS_GAUSSIANS, ['estimate/variances.sql']) }}
{{ steps(KIND_HAS_BLOCK, ['estimate/correlations.sql']) }}
{% call planned_if(IS_BLEND) %}
-- Every weight is 1 here. The weights are learned on these terms, and each fit of a cross-validation has its own.
term_weights AS MATERIALIZED (SELECT feature_id AS feature, term, 1e0 AS weight FROM blend_terms),
block_features AS (SELECT feature_id AS feature FROM blend_numbers WHERE centre IS NOT NULL),
{% include 'blend/tables.sql' %},
{% include 'blend/covariances.sql' %},
{% endcall %}
{% call planned_if(HAS_MATRICES) %}
matrices AS (
    SELECT NULL AS segment WHERE false
    {{ also(KIND_HAS_BLOCK, 'FROM correlations') }}
    {{ also(IS_BLEND, 'FROM block_covariances') }}
),
{% include 'fit/inverse.sql' %}
{% endcall %}
pivots AS (
    SELECT 0 AS segment, {{ exact("''") }} AS owner, 0 AS feature, 0e0 AS residual WHERE false
    {{ also(HAS_MATRICES, 'SELECT segment, owner, feature, residual FROM swept_rows') }}
),
{{ steps(HAS_GAUSSIANS, ['estimate/gaussian.sql']) }}
{{ steps(KIND_HAS_BLOCK, ['estimate/discriminant.sql']) }}
{{ steps(IS_BLEND, ['blend/blocks.sql']) }}
-- Features whose variances cannot be used. A singular covariance is that of a class.
unusable_features AS (
    SELECT 0 AS feature_id, NULL::VARCHAR AS class WHERE false
    {% call planned_if(HAS_GAUSSIANS) %}
    UNION ALL SELECT feature, NULL FROM variances
    WHERE (NOT isfinite(variance + overall_variance) OR NOT isfinite(1 / nullif(variance, 0)))
        AND feature IN (SELECT feature_id FROM feature_columns WHERE fitted_type = 'gaussian')
    {% endcall %}
    {% call planned_if(KIND_HAS_BLOCK) %}
    UNION ALL SELECT min(feature), class FROM singular WHERE segment % {{ FOLD }} = 0 GROUP BY segment, class
    {% endcall %}
),
{% call check('estimates_checked') %}
    SELECT CASE WHEN class IS NULL
        THEN format('Column "{}" holds numbers too large or too small to square. Rescale it.', feature)
        ELSE format('The covariance of the class "{}" is singular'
            || '{{ ' without one of the folds' if has_folds is defined }}: '
            || 'there, "{}" is constant or follows from the columns before it. '
            || 'Fit with more shrinkage, as in shrinkage := 0.1, or use lda.', class, feature) END
    FROM unusable_features JOIN feature_columns USING (feature_id);
{% endcall %},
textbook_parameters AS (
    SELECT *, NULL::BIGINT AS feature, NULL::VARCHAR AS level, NULL::BIGINT AS feature2 FROM prior_parameters
    WHERE false
    {{ also(IS_TEXTBOOK, 'FROM categorical_parameters') }}
    {{ also(KIND_IS_COUNTED, 'FROM text_parameters') }}
    {{ also(HAS_PRESENCE, 'FROM word_presence_parameters') }}
    {{ also(TYPES_ARE_GIVEN, 'FROM poisson_parameters UNION ALL BY NAME FROM multinomial_parameters') }}
    {{ also(HAS_GAUSSIANS, 'FROM gaussian_parameters') }}
    {{ also(KIND_HAS_BLOCK, 'FROM discriminant_parameters') }}
),
numbered_parameters AS (
    SELECT *, NULL::BIGINT AS term_id FROM prior_parameters
    UNION ALL BY NAME SELECT own.* FROM textbook_parameters AS own, options WHERE kind <> 'blend'
    {% call planned_if(IS_BLEND) %}
    -- The rows of each class give the priors under which the weights are learned.
    UNION ALL BY NAME SELECT segment, 'count' AS statistic, class, n AS value FROM classes WHERE segment >= {{ INNER }}
    UNION ALL BY NAME
    SELECT unweighted.* EXCLUDE (term), term_id
    FROM (
        SELECT *, 'own' AS term FROM textbook_parameters
        WHERE statistic NOT IN ('precision', 'used', 'origin', 'coefficient')
        UNION ALL BY NAME
        SELECT segment, 'weight' AS statistic, feature, term, level, class, evidence AS value FROM table_terms
        UNION ALL BY NAME
        SELECT *, CASE WHEN starts_with(statistic, 'pooled') THEN 'pooled' ELSE 'per class' END AS term
        FROM block_parameters
    ) AS unweighted JOIN blend_terms ON blend_terms.term = unweighted.term AND coalesce(feature_id, 0)
        = CASE WHEN unweighted.term IN ('pooled', 'per class') THEN 0 ELSE unweighted.feature END
    {% endcall %}
),
segment_parameters AS (
    SELECT segment, term_id, statistic, feature, {{ exact('level') }} AS level, feature2, {{ exact('class') }} AS class,
        value::DOUBLE AS value
    FROM {{ with_feature_names('numbered_parameters') }}, estimates_checked
    {% call planned_if(KIND_HAS_BLOCK) %} WHERE segment NOT IN (SELECT segment FROM singular) {% endcall %}
)
