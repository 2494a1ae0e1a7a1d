-- What an action costs in a row: `unit_cost` of each of the `by_class` lists in its matrix, times the row's multiplier.
{% macro priced(matrix, unit_cost) -%}
list_sum(list_transform({{ matrix }}, lambda by_class, m: {{ unit_cost }}
            * CASE WHEN multipliers IS NULL THEN 1 WHEN isfinite(multipliers[m]) THEN multipliers[m]
                ELSE 'NaN'::DOUBLE END))
{%- endmacro %}
