-- Reading a row's cells in order to count them. Import these with context.
{% from 'fit/variants.sql' import planned_if, HAS_SETS, HAS_TIMES with context %}

-- The parts of a time share a `source_place`, so each takes a `place` that no column has.
{% set OWN_PLACE = 'CASE WHEN transform IS NULL THEN source_place ELSE -feature_id END' %}

-- A line per row and chosen column, with the column's `place`, and the cell as `text` and `number`.
{% macro cells_at(rows, columns, chosen) -%}
(
        SELECT * EXCLUDE (texts, numbers), texts[place] AS text, numbers[place] AS number
        FROM {{ rows }}, (SELECT DISTINCT source_place AS place FROM {{ columns }} WHERE {{ chosen }}))
{%- endmacro %}

-- Text that stands for a missing number. In a file that includes the marks, such as NA, which `unpack` leaves in a
-- column that has no number among them.
{% macro is_gap(text) -%}
({{ is_blank(text) }}
    {%- call when(is_file('source::VARCHAR', 'csv|tsv|json|jsonl|ndjson|parquet')) -%}
    OR regexp_full_match({{ text }}, {{ MISSING_MARK }})
    {%- endcall %})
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

-- Beside a feature and the settings: the words of its text, or the elements of its set. Give `text` as a name.
{% macro feature_words(text) -%}
{% call planned_if(HAS_SETS) %}
CASE WHEN fitted_type = 'set' THEN {{ elements_of(text, 'sql_type') }} ELSE
{% endcall %}
{{ words_of(text, 'phrase_length', 'word_rule') }}
{% call planned_if(HAS_SETS) %} END {% endcall %}
{%- endmacro %}
