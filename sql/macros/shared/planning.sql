-- A step that is small beside the source's rows, and that they are joined to. The planner cannot tell its size, and
-- might hold the rows in memory instead. Packed into one list and unpacked, it is taken for a single row.
{% macro small(name) -%}
{{ name }} AS MATERIALIZED (
    SELECT unnest(lines, max_depth := 2) FROM (SELECT list(line) AS lines FROM (
    {{ caller() | trim }}
    ) AS line)
)
{%- endmacro %}

-- One row of constants, to be crossed with the source's rows. They keep their order only if they stream past it, and
-- the planner streams the side that it takes for the larger. It takes this step for none: DuckDB 1.4 because of the
-- filter, and 2.0 because of the sample, both of which keep the row.
{% macro constants(name, steps) -%}
{{ name }} AS MATERIALIZED (FROM (FROM {{ steps }}) WHERE random() < 2 USING SAMPLE 100% (bernoulli))
{%- endmacro %}

-- A filter on a result's column would copy the column's expression, and with it those of all the steps before.
-- No filter passes an expression that might raise an error. `is_checked` is true.
{% macro computed_once(value) -%}
CASE WHEN is_checked THEN {{ value }} ELSE error('unreachable') END
{%- endmacro %}
