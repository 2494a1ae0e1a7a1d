-- Reading one cell, which is a pair of `text` and `number` (see tables.sql), as each type needs it.

{% set NUMERAL = "'\\s*[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d+)?\\s*'" %}
{% set NUMBER_TYPES = "('gaussian', 'poisson', 'multinomial', 'binned', 'number')" %}
{% set SUMMED_TYPES = "('gaussian', 'poisson', 'multinomial', 'number')" %}
{% set LEVEL_TYPES = "('categorical', 'bernoulli', 'binned')" %}
{% set WORD_TYPES = "('text', 'word_presence', 'set')" %}
{% set EPSILON = '2.220446049250313e-16' %}
{% set WORD = "'[\\p{L}\\p{M}\\p{N}]+'" %}

-- A value as text that is compared exactly, whatever its own collation and the connection's.
-- Expressions built from it inherit this collation, and a comparison with it uses it.
{% macro exact(value) -%}
(({{ value }})::VARCHAR COLLATE C)
{%- endmacro %}

-- The same for a list of texts, which takes the collation from the type of a list that is never used.
{% macro exact_list(texts) -%}
coalesce({{ texts }}, CASE WHEN false THEN ['' COLLATE C] END)
{%- endmacro %}

-- Text for a result. It has no collation, since two different ones cannot be compared.
{% macro uncollated(text) -%}
decode(encode({{ text }}))
{%- endmacro %}

-- The one text of a double.
{% macro number_level(number) -%}
CASE WHEN NOT isfinite({{ number }}) THEN NULL
     WHEN {{ number }} = floor({{ number }}) AND abs({{ number }}) < 1e15 THEN {{ number }}::BIGINT::VARCHAR
     ELSE {{ number }}::VARCHAR END
{%- endmacro %}

-- The one text of the number that a text spells, if it spells one. An integer keeps its digits.
{% macro numeral_level(text) -%}
CASE WHEN regexp_full_match({{ text }}, '-?[1-9]\d*') THEN {{ text }}
     WHEN regexp_full_match({{ text }}, {{ NUMERAL }}) THEN {{ number_level('TRY_CAST(' ~ text ~ ' AS DOUBLE)') }} END
{%- endmacro %}

{% macro as_level(text='text', number='number', storage='storage') -%}
CASE WHEN {{ storage }} <> 'number' THEN {{ text }}
     WHEN {{ text }} IS NULL THEN {{ number_level(number) }}
     ELSE {{ numeral_level(text) }} END
{%- endmacro %}

-- NaN is missing. Infinity is kept, for the caller to refuse or to drop.
-- DuckDB's cast takes 1_000 and +-1, which are no numbers on other engines.
{% macro as_number(text='text', number='number') -%}
nullif(coalesce({{ number }}, CASE WHEN NOT regexp_matches({{ text }}, '_|[+]-')
            THEN TRY_CAST({{ text }} AS DOUBLE) END), 'NaN'::DOUBLE)
{%- endmacro %}

{% macro as_boolean(level) -%}
CASE WHEN lower(trim({{ level }})) IN ('true', 't', 'yes', 'y', '1', '1.0') THEN 'true'
     WHEN lower(trim({{ level }})) IN ('false', 'f', 'no', 'n', '0', '0.0') THEN 'false' END
{%- endmacro %}

-- An argument that is one name or a list of names, as a list.
{% macro as_list(argument) -%}
{% set items -%}
CASE WHEN ends_with(typeof({{ argument }}), ']') THEN TRY_CAST({{ argument }} AS VARCHAR[])
     WHEN {{ argument }} IS NOT NULL THEN [{{ argument }}::VARCHAR] END
{%- endset %}
{{- exact_list(items) }}
{%- endmacro %}

-- Whether an argument is a whole number of at least so much.
{% macro is_whole(argument, least) -%}
{% set number = 'TRY_CAST(' ~ argument ~ '::VARCHAR AS DOUBLE)' -%}
coalesce(isfinite({{ number }}) AND {{ number }} >= {{ least }} AND {{ number }} = floor({{ number }}), false)
{%- endmacro %}

-- An argument that is a whole number from 1 to `most`, or else 0. It is safe to build the steps' text from.
{% macro as_count(argument, most) -%}
CASE WHEN {{ is_whole(argument, 1) }} AND TRY_CAST({{ argument }}::VARCHAR AS DOUBLE) <= {{ most }}
        THEN TRY_CAST({{ argument }}::VARCHAR AS DOUBLE)::BIGINT ELSE 0 END
{%- endmacro %}

-- An argument that is a struct or a map, as a map of texts. It is NULL for any other, some of which fail the cast.
{% macro as_map(argument) -%}
TRY_CAST({{ spliced("CASE WHEN starts_with(" ~ argument ~ "::VARCHAR, '{') THEN '" ~ argument ~ "' ELSE 'NULL' END") }}
        AS MAP(VARCHAR, VARCHAR))
{%- endmacro %}

-- Text that stands for a missing number.
{% macro is_blank(text) -%}
coalesce(regexp_full_match({{ text }}, '(?i)\s*([+-]?nan)?\s*'), true)
{%- endmacro %}
