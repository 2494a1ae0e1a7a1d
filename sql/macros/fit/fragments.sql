-- Fragments of the steps that count and estimate. Import them with context.

-- Steps that only some models need, which are not planned where the arguments rule those models out.
-- A macro that reads a model's spec from its table sets `spec_is_stored`, and plans them all.
{% macro planned_if(condition) -%}
{{ caller() if spec_is_stored is defined else when(condition, caller=caller) }}
{%- endmacro %}

{% macro planned_unless(condition) -%}
{{ '' if spec_is_stored is defined else unless(condition, caller=caller) }}
{%- endmacro %}

-- A step with steps of its own, whose names hide those outside it. The body is those steps and a SELECT.
-- It is passed as text, since DuckDB 1.4 plans a WITH inside a step several times more slowly.
{% macro scoped(name) -%}
{{ name }} AS MATERIALIZED (FROM query(${{ name }}$
WITH {{ caller() }}
${{ name }}$))
{%- endmacro %}

{% set IS_BLEND = "kind::VARCHAR = 'blend'" %}
{% set KIND_HAS_BLOCK = "kind::VARCHAR IN ('lda', 'gda', 'qda')" %}
{% set IS_LIMITED = 'max_bins IS NOT NULL OR min_bin IS NOT NULL OR monotone IS NOT NULL OR special IS NOT NULL' %}
{% set HAS_SEGMENTS = '"by" IS NOT NULL' %}
{% set HAS_TIMES = IS_BLEND ~ " OR contains(types::VARCHAR, 'time')" %}
{% set HAS_SETS = IS_BLEND ~ " OR contains(types::VARCHAR, 'set')" %}
{% set LABEL_STEP = 'stored_label' if spec_is_stored is defined else 'label_column' %}
{% set KIND_IS_COUNTED = "kind::VARCHAR NOT IN ('logistic', 'scorecard')" %}

-- The parameters of bayes_fit and bayes_cross_validate that are the options of `fit`.
{% set FIT_OPTIONS = ["kind := 'blend'", 'features := NULL', 'exclude := NULL', 'types := NULL',
    'smoothing := 1', 'priors := NULL', 'positive := NULL', 'weight := NULL', 'unbiased := false', 'shrinkage := 0',
    'bins := NULL', 'vocabulary := 50000', 'calibrate := false', 'l2 := 1', 'pairs := NULL', 'ngrams := 1',
    '"by" := NULL', 'max_bins := NULL', 'min_bin := NULL', 'monotone := NULL', 'special := NULL',
    'frequencies := NULL', 'entity := NULL'] %}

-- Rows are counted in parts, and models are sums of parts. Both are numbered
--     segment + FOLD * fold + INNER * inner fold,
-- where the folds are a cross-validation's, the inner folds are those in which a blend learns its weights, and 0 is all.
{% set FOLD, INNER, INNER_FOLDS = 16384, 4194304, 5 %}

-- Text that stands for a missing number. In a file that includes the marks, such as NA, which `unpack` leaves in a
-- column that has no number among them.
{% macro is_gap(text) -%}
({{ is_blank(text) }}
    {%- call when(is_file('source::VARCHAR', 'csv|tsv|json|jsonl|ndjson|parquet')) -%}
    OR regexp_full_match({{ text }}, {{ MISSING_MARK }})
    {%- endcall %})
{%- endmacro %}

-- A line per row and chosen column, with the column's `place`, and the cell as `text` and `number`.
{% macro cells_at(rows, columns, chosen) -%}
(
        SELECT * EXCLUDE (texts, numbers), texts[place] AS text, numbers[place] AS number
        FROM {{ rows }}, (SELECT DISTINCT source_place AS place FROM {{ columns }} WHERE {{ chosen }}))
{%- endmacro %}

-- Beside a `row_id` and a `place`: false for the gaussian columns of lda and qda, in a row that has a gap in one.
{% macro is_counted_cell() -%}
true {% call planned_if(KIND_HAS_BLOCK) %}
        AND (row_id NOT IN (SELECT row_id FROM incomplete_rows)
            OR place NOT IN (SELECT place FROM feature_columns WHERE in_block))
        {% endcall %}
{%- endmacro %}

-- Beside a feature and the settings: the words of its text, or the elements of its set. Give `text` as a name.
{% macro feature_words(text) -%}
{% call planned_if(HAS_SETS) %}
CASE WHEN fitted_type = 'set' THEN {{ elements_of(text, 'sql_type') }} ELSE
{% endcall %}
{{ words_of(text, 'phrase_length', 'word_rule') }}
{% call planned_if(HAS_SETS) %} END {% endcall %}
{%- endmacro %}

-- The type by which a feature is counted. A part of a time is a level, an element of a set is a word, and
-- a blend's number has the moments of a gaussian column, besides its bins.
{% macro counted_type(type) -%}
CASE {{ type }} WHEN 'time' THEN 'categorical' WHEN 'set' THEN 'word_presence' WHEN 'number' THEN 'gaussian'
            ELSE {{ type }} END
{%- endmacro %}

-- The parts of a time share a `source_place`, so each takes a `place` that no column has.
{% set OWN_PLACE = 'CASE WHEN transform IS NULL THEN source_place ELSE -feature_id END' %}

-- Beside a row and `entity_column`: a hash of the row's entity, or NULL if it has none.
{% set ENTITY = "CASE WHEN coalesce(NOT isnan(numbers[entity_place]), texts[entity_place] IS NOT NULL)
            THEN hash(hash(texts[entity_place], numbers[entity_place])) END" %}

-- Rows that have a `segment_text`, with the number of their `segment`, or 0 if they have none.
{% macro with_segment(rows) -%}
(
        {% call planned_if(HAS_SEGMENTS) %}
        SELECT own.*, coalesce(segment, 0) AS segment FROM {{ rows }} AS own LEFT JOIN segment_keys USING (segment_text)
        {% endcall %}
        {% call planned_unless(HAS_SEGMENTS) %} SELECT *, 0 AS segment FROM {{ rows }} {% endcall %})
{%- endmacro %}

-- From rows of segment and class: the segments that a fit would take. It needs two classes, one of them with a prior.
{% macro fittable(rows) -%}
SELECT segment FROM {{ rows }} LEFT JOIN given_priors USING (class)
        GROUP BY segment HAVING count(DISTINCT class) > 1 AND max(coalesce(prior, 1)) > 0
{%- endmacro %}

-- A level of one storage as a model of another holds it, or NULL if it cannot.
{% macro as_stored(level, own, fitted) -%}
CASE WHEN {{ fitted }} IN ({{ own }}, 'text') THEN {{ level }}
     WHEN {{ fitted }} = 'boolean' THEN {{ as_boolean(level) }}
     WHEN {{ own }} = 'boolean' THEN ({{ level }} = 'true')::INTEGER::VARCHAR
     ELSE {{ numeral_level(level) }} END
{%- endmacro %}

-- Beside a feature and a cell's `level`: the level under which a column of levels or a part of a time counts it.
{% macro counted_level() -%}
CASE
        {% call planned_if(HAS_TIMES) %}
        WHEN fitted_type = 'time' THEN {{ time_part('level', 'transform') }}
        {% endcall %}
        WHEN type IN ('categorical', 'bernoulli') THEN {{ as_stored('level', 'storage', 'level_storage') }} END
{%- endmacro %}

-- From rows of feature_id, x and n: each quantile bin's least value, `low`, and its share of the rows.
{% macro quantile_bins(values, bins) -%}
(
        SELECT feature_id, min(x) AS low, sum(n) / any_value(whole) AS share
        FROM (
            SELECT *, sum(n) OVER (PARTITION BY feature_id) AS whole,
                floor({{ bins }} * (sum(n) OVER (PARTITION BY feature_id ORDER BY x ASC) - n / 2) / whole) AS quantile
            FROM (SELECT feature_id, x, fsum(n) AS n FROM {{ values }} WHERE x IS NOT NULL GROUP BY ALL), settings)
        GROUP BY feature_id, quantile)
{%- endmacro %}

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
