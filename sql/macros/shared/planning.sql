-- Hints to DuckDB's planner. None of them changes a result.

-- A small step to which the source's rows are joined. DuckDB cannot estimate its size, and might build the hash table
-- from the source instead. Packed into one list and unpacked again, the step is estimated at one row.
{% macro small(name) -%}
{{ name }} AS MATERIALIZED (
    SELECT unnest(lines, max_depth := 2) FROM (SELECT list(line) AS lines FROM (
    {{ caller() | trim }}
    ) AS line)
)
{%- endmacro %}

-- One row of constants, to be crossed with the source's rows. Those keep their order only if they are streamed, and
-- DuckDB streams the side that it estimates to be larger. The filter (for 1.4) and the sample (for 2.0) keep the row,
-- but make DuckDB estimate this step at zero rows.
{% macro constants(name, steps) -%}
{{ name }} AS MATERIALIZED (FROM (FROM {{ steps }}) WHERE random() < 2 USING SAMPLE 100% (bernoulli))
{%- endmacro %}

-- To push a user's filter down, DuckDB would copy the column's expression, and with it those of all the steps before.
-- It never pushes a filter past an expression that might raise an error. This one never does, as `is_checked` is true.
{% macro computed_once(value) -%}
CASE WHEN is_checked THEN {{ value }} ELSE error('unreachable') END
{%- endmacro %}

-- A step with steps of its own, whose names hide those outside it. The body is those steps and a SELECT.
-- It is passed as text, since DuckDB 1.4 plans a WITH inside a step several times more slowly.
{% macro scoped(name) -%}
{{ name }} AS MATERIALIZED (FROM query(${{ name }}$
WITH {{ caller() }}
${{ name }}$))
{%- endmacro %}
