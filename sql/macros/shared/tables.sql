-- Reading a table whose columns are not known until the macro runs.
--
-- Each row becomes two lists, `texts` and `numbers`, with an entry per column. After that a column is a `place`
-- in those lists and its name is only data, so no name can clash with a step, an argument or a keyword.

{% set NUMERIC_SQL_TYPE = "'U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\\(\\d+,\\d+\\)'" %}

{% macro storage_of(sql_type) -%}
CASE WHEN {{ sql_type }} = 'BOOLEAN' THEN 'boolean'
     WHEN regexp_full_match({{ sql_type }}, {{ NUMERIC_SQL_TYPE }}) THEN 'number' ELSE 'text' END
{%- endmacro %}

{% macro is_time(sql_type) -%}
regexp_matches({{ sql_type }}, '^(DATE|TIME|INTERVAL)')
{%- endmacro %}

{% macro is_nested(sql_type) -%}
regexp_matches({{ sql_type }}, '\]$|^(STRUCT|TUPLE|MAP|UNION|BLOB|BIT|VARIANT|GEOMETRY)')
{%- endmacro %}

-- The steps <argument>_columns, <argument>_header (one row) and <argument>_rows.
-- `as_written` is a query of the names of columns in which a file's marks, such as NA, are values like any other,
-- or true for all columns. With `carries`, the rows also have each column as it is, under the name "source <name>".
-- A table of more columns than `widest` has no rows. DuckDB then skips minutes of planning, so a refusal comes soon.
{% macro unpack(argument, prints_numbers=false, as_written=none, carries=false, widest=none) -%}
{% set cell = 'COLUMNS(* EXCLUDE (' ~ ROW_ID ~ '))' -%}
{% set declared %}
    SELECT row_number() OVER () AS place, {{ exact('column_name') }} AS name, {{ exact('column_type') }} AS sql_type
    FROM (DESCRIBE SELECT * EXCLUDE ({{ ROW_ID }}) FROM "sqlbayes {{ argument }}")
{% endset %}
{% set rows %}
    -- Casting numbers to text is slow. So unless `prints_numbers` is set, a number has a text only if a double cannot
    -- hold it exactly. A whole DECIMAL of that size is written as an integer.
    SELECT {{ ROW_ID }} AS row_id,
        {%- if carries %} COLUMNS('(?s)(.*)') AS "source \1",{% endif %}
        list_value(UNPACK(CASE
            {%- if not prints_numbers %}
            WHEN typeof({{ cell }}) = 'DOUBLE' THEN NULL
            WHEN regexp_full_match(typeof({{ cell }}), '[A-Z]+INT|U?INTEGER|DECIMAL\(\d+,[0-6]\)')
                AND abs(TRY_CAST({{ cell }} AS DOUBLE)) < 1e15 THEN NULL
            {%- endif %}
            WHEN starts_with(typeof({{ cell }}), 'DECIMAL')
                THEN regexp_replace({{ cell }}::VARCHAR, '(\d{16})\.0+$', '\1')
            WHEN typeof({{ cell }}) = 'TIMESTAMP WITH TIME ZONE' THEN {{ in_utc(cell ~ '::VARCHAR') }}
            {%- if as_written is not true %}
            {% call when(is_text_file(argument)) %}
            WHEN typeof({{ cell }}) = 'VARCHAR' THEN {{ unpadded(cell ~ '::VARCHAR') }}
            {% endcall %}
            {%- endif %}
            ELSE {{ cell }}::VARCHAR END COLLATE C)) AS texts,
        list_value(UNPACK(CASE
            WHEN typeof({{ cell }}) = 'BOOLEAN' OR regexp_full_match(typeof({{ cell }}), {{ NUMERIC_SQL_TYPE }})
            THEN TRY_CAST({{ cell }} AS DOUBLE) END)) AS numbers
    FROM "sqlbayes {{ argument }}"
    {%- if widest %}
    WHERE len(list_value(UNPACK(typeof({{ cell }})))) <= {{ spliced(widest) }}
    {%- endif %}
{% endset %}
{% set may_have_marks = 'false' %}
{% if as_written is not true %}
{% set may_have_marks = is_text_file(argument) %}
{% call when(may_have_marks) %}
{{ argument }}_declared AS MATERIALIZED ({{ declared }}),
{{ argument }}_cells AS NOT MATERIALIZED ({{ rows }}),
{{ without_marks(argument, as_written) }},
{{ with_storages(argument, argument ~ '_types') }},
{% endcall %}
{% endif %}
{% call unless(may_have_marks) %}
{{ argument }}_rows AS NOT MATERIALIZED ({{ rows }}),
{{ with_storages(argument, '(' ~ declared ~ ')') }},
{% endcall %}
{{ argument }}_header AS MATERIALIZED (
    SELECT list(name ORDER BY place ASC) AS names, list(storage ORDER BY place ASC) AS storages,
        list(spelling ORDER BY place ASC) AS spellings
    FROM (
        SELECT *, CASE WHEN count(*) OVER (PARTITION BY lower(name)) = 1 THEN lower(name) END AS spelling
        FROM {{ argument }}_columns)
)
{%- endmacro %}

{% macro with_storages(argument, types) -%}
{{ argument }}_columns AS MATERIALIZED (
    SELECT place, name, sql_type, {{ storage_of('sql_type') }} AS storage FROM {{ types }}
)
{%- endmacro %}

-- The text of a zoned time as it prints in UTC, from its text in the connection's zone and calendar.
{% macro in_utc(text) -%}
coalesce(make_timestamp(epoch_us(TRY_CAST({{ text }} AS TIMESTAMPTZ)))::VARCHAR || '+00', {{ text }})
{%- endmacro %}

-- Beside a header: the place of the column with this name, in any unambiguous letter case.
{% macro place_of(name) -%}
CASE WHEN {{ name }} IS NOT NULL
     THEN coalesce(list_position(names, {{ exact(name) }}), list_position(spellings, lower({{ exact(name) }}))) END
{%- endmacro %}

-- Beside a row: the cell at a place. Without the column's storage, it needs the header too.
{% macro level_at(place, storage=none) -%}
{{ as_level('texts[' ~ place ~ ']', 'numbers[' ~ place ~ ']', storage or 'storages[' ~ place ~ ']') }}
{%- endmacro %}

{% macro number_at(place) -%}
{{ as_number('texts[' ~ place ~ ']', 'numbers[' ~ place ~ ']') }}
{%- endmacro %}

-- The numbers at a list of places. A selection is far cheaper than a lambda, and serves unless some are text.
{% macro numbers_at(places, are_numbers, is_checked=false) -%}
CASE WHEN {{ are_numbers }} THEN list_select(numbers, {{ places }})
            ELSE list_transform({{ places }}, lambda p:
                {{ checked_number_at('p') if is_checked else number_at('p') }}) END
{%- endmacro %}

-- A number beside `column_names`, where text that has a digit must be a number: 100,37 is no missing value.
{% macro checked_number_at(place) -%}
{% set text = 'texts[' ~ place ~ ']' -%}
coalesce({{ number_at(place) }}, CASE
            WHEN regexp_matches({{ text }}, '\p{Nd}') AND NOT regexp_full_match({{ text }}, {{ MISSING_MARK }})
            THEN error(regexp_replace(format('sqlbayes: Column "{}" holds "{}", which is not a number. Write it as in '
                || '1234.5, or give read_csv the decimal_separator.', column_names[{{ place }}], {{ text }}[:60]),
                '\p{Cc}', '?', 'g')) END)
{%- endmacro %}

-- Beside a row and the header: a text that is equal for equal values, and empty for NULL and NaN.
{% macro group_at(place) -%}
coalesce('=' || coalesce({{ level_at(place) }}, nullif(numbers[{{ place }}], 'NaN'::DOUBLE)::VARCHAR), '')
{%- endmacro %}

-- Beside a row: a hash of its cells at a list of places.
{% macro hash_at(places) -%}
hash(list_select(texts, {{ places }}), list_select(numbers, {{ places }}))
{%- endmacro %}

-- The faults of an argument that names a column by whose values rows are grouped.
{% macro ungroupable(argument) -%}
SELECT CASE
        WHEN place IS NULL THEN format('{{ argument | trim('"') }} names "{}", which is not a column of the source. '
            || 'Choose from {}.', wanted, {{ listed('names') }})
        WHEN {{ is_nested('sql_type') }} THEN format(
            '{{ argument | trim('"') }} needs plain values, but the column "{}" holds {}. Name another.', name,
                sql_type)
        END AS message
    FROM (
        SELECT names, {{ argument }}::VARCHAR AS wanted, {{ place_of('wanted') }} AS place
        FROM arguments, source_header)
    LEFT JOIN source_columns USING (place) WHERE wanted IS NOT NULL AND message IS NOT NULL
{%- endmacro %}

-- A line per row and chosen column, with the columns of both, and the cell as `text` and `number`.
-- When no column is chosen, the rows are not read.
{% macro cells(rows, columns, chosen) -%}
(
        SELECT * EXCLUDE (texts, numbers, places), unnest(places) AS place,
            unnest(list_select(texts, places)) AS text, unnest(list_select(numbers, places)) AS number
        FROM {{ rows }},
            (SELECT list(DISTINCT place) AS places FROM {{ columns }} WHERE {{ chosen }} HAVING count(*) > 0)
    ) JOIN {{ columns }} USING (place)
{%- endmacro %}
