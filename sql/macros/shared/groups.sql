-- Results per value of the column that the argument `by` names. A row's `group_key` is empty without one.

{% set MAX_GROUPS = 10000 %}

-- The steps `grouping_plan`, which has the column's place, `group_rows` and `groups_checked`.
-- `added` are the names of the result's other columns.
{% macro grouped(added, after) -%}
{% call when('"by" IS NULL') %}
grouping_plan AS (SELECT NULL::BIGINT AS by_place),
groups_checked AS (SELECT true AS groups_checked FROM {{ after }}),
{% endcall %}
{% call unless('"by" IS NULL') %}
grouping_plan AS MATERIALIZED (SELECT {{ place_of('"by"') }} AS by_place FROM arguments, source_header),
group_rows AS MATERIALIZED (
    SELECT {{ group_at('by_place') }} AS group_key, min(row_id) AS first_row, min(numbers[by_place]) AS number
    FROM source_rows, grouping_plan, source_header GROUP BY group_key
),
{% call check('groups_checked', after=after) %}
    {{ ungroupable('"by"') }};

    SELECT format('The by column "{}" would clash with a column of the result. Rename it in a query.', name)
    FROM grouping_plan JOIN source_columns ON place = by_place, arguments
    WHERE list_contains({{ added }}, lower(name));

    SELECT format('The column "{}" has over {{ '{:,}'.format(MAX_GROUPS) }} values, and by gives a group for each. '
        || 'Coarsen it in a query, as a time to its month.', "by"::VARCHAR)
    FROM arguments WHERE (SELECT count(*) FROM group_rows) > {{ MAX_GROUPS }};
{% endcall %},
{% endcall %}
{%- endmacro %}

{% macro group_key() -%}
{% call when('"by" IS NULL') %}''{% endcall %}{% call unless('"by" IS NULL') %}{{ group_at('by_place') }}{% endcall %}
{%- endmacro %}

-- The text of the last SELECT: each group's value, in the column's own name and type, and then the `columns` of the
-- step `outputs`. The groups are in order with NULL last, and a group's rows in that of `position`.
{% macro by_group(columns, check) -%}
{% set name = "coalesce(nullif(\"by\"::VARCHAR, ''), ' ')" -%}
CASE WHEN "by" IS NULL
        THEN concat('SELECT ', {{ columns }},
            ' FROM (FROM {{ guarded('outputs', check) }}) AS outputs ORDER BY position ASC')
        ELSE concat('SELECT group_values.* EXCLUDE ({{ ROW_ID }}), ', {{ columns }},
            ' FROM (FROM {{ guarded('outputs', check) }}) AS outputs JOIN group_rows USING (group_key)',
            ' LEFT JOIN (SELECT {{ ROW_ID }}, kept.', {{ quoted(name) }}, ' FROM ',
                {{ kept_rows(names='[' ~ name ~ ']') }},
            ') AS group_values ON {{ ROW_ID }} = CASE WHEN group_key <> '''' THEN first_row END',
            ' ORDER BY group_key = '''' ASC, group_rows.number ASC, CASE WHEN typeof(group_values.', {{ quoted(name) }},
            ') = ''VARCHAR'' THEN encode(group_key) END ASC, group_values.', {{ quoted(name) }},
            ' ASC, outputs.position ASC') END
{%- endmacro %}
