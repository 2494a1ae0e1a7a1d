-- The frame of every macro: it reads the tables that its arguments name, and hands its steps to query() as text.
--
-- As text, the steps cannot hide a user's table of the same name, nor be mistaken for an argument. And DuckDB 1.4
-- can store them: a macro with dozens of steps of its own takes it seconds to save, and fails once reopened.
-- The parts of the text are joined by one concat(), as 1.4 is slow to fold a chain of ||.
-- The steps find the arguments in the one row of `arguments`.

{% set ROW_ID = '"sqlbayes row"' %}
{% set ROW_IDS = '(SELECT ' ~ ROW_ID ~ ' AS row_id FROM "sqlbayes source")' %}

{% macro is_query(argument) -%}
regexp_matches({{ argument }}, '(?i)^[\s(]*(select|from|with)\s')
{%- endmacro %}

-- Whether an argument names a file, perhaps compressed, that has one of these suffixes.
{% macro is_file(argument, suffixes) -%}
regexp_matches({{ argument }}, '(?i)\.({{ suffixes }})(\.gz|\.zst)?$') AND NOT {{ is_query(argument) }}
{%- endmacro %}

{% macro is_text_file(argument) -%}
{{ is_file(argument ~ '::VARCHAR', 'csv|tsv|json|jsonl|ndjson') }}
{%- endmacro %}

-- The rows that an argument names: a query, a table or view, or a file.
-- The types of a delimited file come from all its rows, or one late value of another type would stop the query.
{% macro rows_of(name) -%}
{% set argument = name ~ '::VARCHAR' -%}
query(CASE
        WHEN {{ argument }} IS NULL THEN 'SELECT NULL AS nothing LIMIT 0'
        WHEN regexp_matches(typeof({{ name }}), '^(BOOLEAN|INTEGER|DECIMAL|STRUCT|MAP)|\]$')
            OR length(trim({{ argument }})) = 0
            THEN error('sqlbayes: {{ name }} must be text that names a table or a file, or is a query.')
        WHEN {{ is_query(argument) }} THEN {{ argument }}
        WHEN {{ is_file(argument, 'csv|tsv') }}
            THEN 'FROM read_csv(''' || replace({{ argument }}, '''', '''''') || ''', sample_size = -1)'
        WHEN regexp_full_match({{ argument }}, '(\w+\.)*"([^"]|"")+"(\.(\w+|"([^"]|"")+"))*')
            THEN 'FROM ' || {{ argument }}
        ELSE 'FROM query_table(''' || replace({{ argument }}, '''', '''''') || ''')' END)
{%- endmacro %}

-- `tables` are read once each, and their rows numbered. The argument `streamed` is left to the steps, as the step
-- "sqlbayes stream". `ending` is an expression that gives the rest of the text.
{% macro frame(name, parameters, tables, streamed=none, ending=none) -%}
CREATE OR REPLACE MACRO {{ name }}({{ parameters | join(', ') }}) AS TABLE
WITH
{%- for table in tables %}
"sqlbayes {{ table }}" AS MATERIALIZED (
    SELECT row_number() OVER () AS {{ ROW_ID }}, * FROM {{ rows_of(table) }}
),
{%- endfor %}
{%- if streamed %}
"sqlbayes stream" AS NOT MATERIALIZED (FROM {{ rows_of(streamed) }}),
{%- endif %}
"sqlbayes arguments" AS (
    SELECT
    {%- for parameter in parameters %}
    {%- set argument = parameter.split()[0] %} {{ argument }} AS "{{ argument | trim('"') }}"{{ ',' if not loop.last }}
    {%- endfor %}
)
FROM query(concat($steps$
WITH arguments AS MATERIALIZED (FROM "sqlbayes arguments"),
{{ caller() }}
$steps${% if ending %}, {{ ending }}{% endif %}));
{%- endmacro %}

-- Inside a frame: text that an expression over the macro's arguments gives, before the steps are planned.
{% macro spliced(expression) -%}
$steps$, {{ expression }}, $steps$
{%- endmacro %}

-- Inside a frame: text that is planned only if a condition on the macro's arguments is true, or only if it is not.
{% macro when(condition) -%}
$steps$, CASE WHEN {{ condition }} THEN concat($steps$
{{ caller() }}
$steps$) END, $steps$
{%- endmacro %}

{% macro unless(condition) -%}
{{ when('(' ~ condition ~ ') IS NOT TRUE', caller=caller) }}
{%- endmacro %}
