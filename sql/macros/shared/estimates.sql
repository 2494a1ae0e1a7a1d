-- The model table's stand-in for ln 0 keeps sums finite.
{% macro safe_ln(x, zero='-1e200') -%}
CASE WHEN {{ x }} > 0 THEN ln({{ x }}) ELSE {{ zero }} END
{%- endmacro %}
