-- In a file, marks such as NA are missing among numbers and dates. DuckDB reads such a column as text,
-- as it does a column of numbers that are padded with spaces.

{% set MISSING_MARK = "'(?i)\\s*\"?(n/?a|n\\.a\\.?|-?nan|nat|null|none|nil|missing|<na>|\\(null\\)"
    ~ "|\\(blank\\)|\\\\n|-*|[\\x{2013}\\x{2014}?.]"
    ~ "|#(n/a|na|nv|div/0!|value!|ref!|name\\?|num!|null!))\"?\\s*'" %}

-- A file's value without its outer spaces, and with its accents composed. An empty one is NULL.
{% macro unpadded(text) -%}
nullif(nfc_normalize(regexp_replace({{ text }}, '^[\s\p{Z}]+|[\s\p{Z}]+$', '', 'g')) COLLATE C, '')
{%- endmacro %}

-- The type that a text has in a file, or NULL for a mark. Digits with a leading zero are a code, as are very many.
{% macro type_of_text(text) -%}
CASE WHEN {{ text }} IS NULL OR regexp_full_match({{ text }}, {{ MISSING_MARK }}) THEN NULL
     WHEN regexp_full_match({{ text }}, '\s*[+-]?(0|[1-9]\d{0,17})\s*') THEN 'BIGINT'
     WHEN regexp_matches({{ text }}, '^\s*[+-]?(0\d|\d+\s*$)') THEN 'VARCHAR'
     WHEN regexp_full_match({{ text }}, {{ NUMERAL }}) THEN 'DOUBLE'
     WHEN regexp_full_match({{ text }}, '\d{4}-\d\d-\d\d') THEN 'DATE'
     WHEN regexp_full_match({{ text }}, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?') THEN 'TIMESTAMP'
     ELSE 'VARCHAR' END
{%- endmacro %}

-- The steps <argument>_types and <argument>_rows of `unpack`, as they would be if those marks were empty cells.
{% macro without_marks(argument, as_written) -%}
{{ argument }}_suspects AS MATERIALIZED (
    -- The first rows rule out most columns of text, so that the other rows are seldom read.
    SELECT place
    FROM (
        SELECT unnest(texts) AS text, unnest(range(1, len(texts) + 1)) AS place
        FROM (FROM {{ argument }}_cells LIMIT 200)
    ) JOIN {{ argument }}_declared USING (place)
    WHERE sql_type IN ('VARCHAR', 'JSON')
        {%- if as_written %}
        AND lower(name) NOT IN (SELECT lower(name) FROM ({{ as_written }}) AS written(name))
        {%- endif %}
    GROUP BY place HAVING bool_or({{ type_of_text('text') }} = 'VARCHAR') IS NOT TRUE
),
{{ argument }}_marked AS MATERIALIZED (
    SELECT place, CASE list_sort(list_distinct(list(found)), 'ASC')
            WHEN ['BIGINT', 'DOUBLE'] THEN 'DOUBLE' WHEN ['DATE', 'TIMESTAMP'] THEN 'TIMESTAMP'
            WHEN [min(found)] THEN min(found) END AS real_type
    FROM (
        SELECT DISTINCT place, {{ type_of_text('text') }} AS found
        FROM (
            SELECT DISTINCT place, text
            FROM {{ cells(argument ~ '_cells', argument ~ '_suspects', 'true') }} WHERE text IS NOT NULL))
    GROUP BY place HAVING real_type <> 'VARCHAR'
),
{{ argument }}_types AS MATERIALIZED (
    SELECT place, name, coalesce(real_type, sql_type) AS sql_type, real_type IS NOT NULL AS is_marked
    FROM {{ argument }}_declared LEFT JOIN {{ argument }}_marked USING (place)
),
{{ argument }}_rows AS NOT MATERIALIZED (
    SELECT * EXCLUDE (texts, numbers, are_marked),
        CASE WHEN are_marked IS NULL THEN texts ELSE list_transform(texts, lambda text, p:
            CASE WHEN NOT are_marked[p] THEN text WHEN NOT regexp_full_match(text, {{ MISSING_MARK }}) THEN text END)
        END AS texts,
        CASE WHEN are_marked IS NULL THEN numbers ELSE list_transform(numbers, lambda number, p:
            CASE WHEN are_marked[p] THEN nullif(TRY_CAST(texts[p] AS DOUBLE), 'NaN'::DOUBLE) ELSE number END)
        END AS numbers
    FROM {{ argument }}_cells, (
        SELECT CASE WHEN bool_or(is_marked) THEN list(is_marked ORDER BY place ASC) END AS are_marked
        FROM {{ argument }}_types)
)
{%- endmacro %}
