-- The source's columns beside a macro's own. Their names are constants, so they can be written into
-- the text of the last SELECT.

-- Between the two sides of a pair stands ×. The script is ASCII, so that no client can misread it.
{% set TIMES = "(' ' || chr(215) || ' ')" %}

{% macro quoted(name) -%}
'"' || replace({{ name }}, '"', '""') || '"'
{%- endmacro %}

-- A name as DuckDB compares it, which ignores the case of ASCII letters only.
{% macro folded(name) -%}
translate({{ name }}, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz') COLLATE C
{%- endmacro %}

-- The names in `keep` that a column could have.
{% macro kept_names() -%}
list_filter({{ as_list('keep') }}, lambda name: length(name) > 0)
{%- endmacro %}

-- The text of some rows as `kept`. An empty branch supplies any of the `names` that the source lacks,
-- so that the query gets as far as the check.
{% macro kept_rows(rows='"sqlbayes source"', names=kept_names()) -%}
concat('(FROM {{ rows }}', ' UNION ALL BY NAME SELECT ' || list_aggregate(
        list_transform(list_distinct(list_transform({{ names }},
            lambda name: {{ folded('name') }})),
            lambda name: 'NULL AS ' || {{ quoted('name') }}), 'string_agg', ', ') || ' WHERE false', ') AS kept')
{%- endmacro %}

{% macro unknown_kept() -%}
SELECT format('keep names "{}", which is not a column of the source. Choose from {}.',
        coalesce(wanted, 'NULL'), {{ listed('names') }})
    FROM source_header, (SELECT unnest({{ as_list('keep') }}) AS wanted FROM arguments)
    WHERE list_contains(list_transform(names, lambda name: {{ folded('name') }}), {{ folded('wanted') }}) IS NOT TRUE
{%- endmacro %}

-- The text `kept."a", kept."b", ` for the names in `keep`, or `otherwise` without it.
{% macro kept_columns(otherwise) -%}
CASE WHEN keep IS NULL THEN '{{ otherwise }}'
        ELSE coalesce(list_aggregate(list_transform({{ kept_names() }},
            lambda name: 'kept.' || {{ quoted('name') }} || ', '), 'string_agg', ''), '') END
{%- endmacro %}

-- A fault for each column of the source that is kept, and has one of the names that the macro adds.
{% macro clashes(kept, added, remedy) -%}
SELECT format('The source has a column "{}", and the result adds one of that name. {{ remedy }}', name)
    FROM source_columns, arguments
    WHERE {{ kept }} AND list_contains(list_transform({{ added }}, lambda own: lower(own)), lower(name))
{%- endmacro %}

{% macro is_kept() -%}
list_contains(list_transform({{ as_list('keep') }}, lambda wanted: lower(wanted)), lower(name))
{%- endmacro %}
