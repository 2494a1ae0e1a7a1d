-- A sum that does not depend on the order in which threads add its terms, so that equal rows tie exactly.
-- Multiples of 2^-20 add without rounding, and what remains of each term is too small for its rounding to show.
{% macro steady_sum(term) -%}
{% set coarse = 'floor(' ~ term ~ ' * 1048576 + 0.5) / 1048576' -%}
(sum({{ coarse }}) + sum({{ term }} - {{ coarse }}))
{%- endmacro %}

-- The position of the first of the scores that equal their maximum, but for rounding.
{% macro first_maximum(scores, maximum, tolerance='1e-12') -%}
list_position(list_transform({{ scores }}, lambda rival: rival >= {{ maximum }} - {{ tolerance }}), true)
{%- endmacro %}

-- A list without its entry at a position, whose place is taken by a value that never wins.
{% macro without(scores, position) -%}
list_transform({{ scores }}, lambda entry, k: CASE WHEN k = {{ position }} THEN '-inf'::DOUBLE ELSE entry END)
{%- endmacro %}

-- What an action costs in a row: `unit_cost` of each of the `by_class` lists in its matrix, times the row's multiplier.
{% macro priced(matrix, unit_cost) -%}
list_sum(list_transform({{ matrix }}, lambda by_class, m: {{ unit_cost }}
            * CASE WHEN multipliers IS NULL THEN 1 WHEN isfinite(multipliers[m]) THEN multipliers[m]
                ELSE 'NaN'::DOUBLE END))
{%- endmacro %}

-- Beside `scores`: the position of the highest but for one.
{% macro likeliest_but(position) -%}
list_filter(list_grade_up(scores, 'DESC'), lambda k: k <> {{ position }})[1]
{%- endmacro %}
