-- Writing what was found as the rows of a model. Import these with context.
{% from 'fit/variants.sql' import planned_if, HAS_SEGMENTS, LABEL_STEP with context %}

-- Rows that number their features, with the names in place of the numbers.
{% macro with_feature_names(rows) -%}
(
        SELECT numbered.* REPLACE (feature_names[feature] AS feature, feature_names[feature2] AS feature2)
        FROM {{ rows }} AS numbered,
            (SELECT list(feature ORDER BY feature_id ASC) AS feature_names FROM feature_columns))
{%- endmacro %}

-- The step `counted`: counts and histograms, as the rows of a model.
{% macro counted_step(counts, histograms) -%}
numbered_counts AS (
    FROM {{ counts }}
    UNION ALL BY NAME
    SELECT 'histogram' AS statistic, feature, (low + 0)::VARCHAR AS level, n AS value FROM {{ histograms }}
),
counted AS (
    SELECT statistic, feature, level, feature2, segment_names[part] AS level2, class, value
    FROM {{ with_feature_names('numbered_counts') }}, segment_list
)
{%- endmacro %}

-- The step `estimated`: the parameters as the rows of a model, but for the intercepts of the model of all rows.
{% macro estimated_step() -%}
estimated AS MATERIALIZED (
    SELECT weighted_estimates.* EXCLUDE (segment), segment_names[segment] AS level2
    FROM weighted_estimates, segment_list
    WHERE statistic <> 'intercept' OR segment > 0
)
{%- endmacro %}

-- The position of a class among those of a step: numbers by value, and all else by code point.
{% set CLASS_POSITION = "row_number() OVER (ORDER BY
            CASE WHEN label_storage = 'number' THEN (TRY_CAST(class AS DOUBLE), TRY_CAST(class AS HUGEINT)) END ASC,
            encode(class) ASC)" %}

{% set NOW = "strftime(make_timestamp(epoch_us(now())), '%Y-%m-%dT%H:%M:%SZ')" %}

-- The row that seals a model's kind, features, classes and column of segments.
{% macro shape_row(classes) -%}
SELECT 'shape' AS statistic, md5(string_agg(md5(part), '' ORDER BY md5(part) ASC)) AS text
    FROM (
        SELECT 'kind:' || model_kind AS part FROM settings
        UNION ALL SELECT 'type:' || fitted_type || ':' || feature FROM feature_columns
        UNION ALL SELECT 'class:' || class FROM {{ classes }}
        {% call planned_if(HAS_SEGMENTS) %}
        UNION ALL SELECT 'by:' || by_name FROM {{ LABEL_STEP }} WHERE by_name IS NOT NULL
        {% endcall %})
{%- endmacro %}
