-- The source's columns beside a macro's own. Their names are constants, so they can be written into
-- the text of the last SELECT.

{% macro quoted(name) -%}
'"' || replace({{ name }}, '"', '""') || '"'
{%- endmacro %}

-- The text `, kept."a", kept."b"` for the names in `keep`, or `otherwise` without it.
{% macro kept_columns(otherwise) -%}
CASE WHEN keep IS NULL THEN '{{ otherwise }}'
        ELSE coalesce(list_aggregate(list_transform({{ as_list('keep') }},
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
