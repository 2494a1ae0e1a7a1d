-- A sum that does not depend on the order in which threads add its terms, so that equal rows tie exactly.
-- Multiples of 2^-20 add without rounding, and what remains of each term is too small for its rounding to show.
{% macro steady_sum(term) -%}
{% set coarse = 'floor(' ~ term ~ ' * 1048576 + 0.5) / 1048576' -%}
(sum({{ coarse }}) + sum({{ term }} - {{ coarse }}))
{%- endmacro %}
