-- Arithmetic that stays finite, and gives the same answer on any number of threads.

-- The model table's stand-in for ln 0 keeps sums finite.
{% macro safe_ln(x, zero='-1e200') -%}
CASE WHEN {{ x }} > 0 THEN ln({{ x }}) ELSE {{ zero }} END
{%- endmacro %}

-- A sum that does not depend on the order in which threads add its terms, so that equal rows tie exactly.
-- Multiples of 2^-20 add without rounding, and what remains of each term is too small for its rounding to show.
{% macro steady_sum(term) -%}
{% set coarse = 'floor(' ~ term ~ ' * 1048576 + 0.5) / 1048576' -%}
(sum({{ coarse }}) + sum({{ term }} - {{ coarse }}))
{%- endmacro %}

-- A term rounded so that any sum of such terms is exact, while it stays below 16 times `unit`.
-- Threads add in any order, and a descent would magnify the differences in rounding.
{% macro addable(term, unit=1) -%}
(({{ term }}) + {{ 12 * unit }}e0 - {{ 12 * unit }}e0)
{%- endmacro %}

-- The columns of a matrix whose rows, each of `width` entries, are joined in one list, or a `summary` of each column.
-- A slice with a step would give the same, but DuckDB reads the whole list for each.
{% macro strided(cells, width, summary='') -%}
list_transform(range(1, {{ width }} + 1), lambda first: {{ summary }}(
            list_transform(range(first, len({{ cells }}) + 1, {{ width }}), lambda spot: {{ cells }}[spot])))
{%- endmacro %}
