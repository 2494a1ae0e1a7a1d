-- Raising errors. DuckDB drops an error() that no output needs, so a check is a one-row step that later steps join.

-- The body is queries, ended by semicolons, that each give a message per fault. The first message is raised.
-- `after` names the check before this one, whose faults would cause misleading ones here.
{% macro check(name, after=none) -%}
{{ name }} AS MATERIALIZED (
    SELECT true AS {{ name }}
    FROM (
        {%- for faults in caller().split(';')[:-1] %}
        {{ 'UNION ALL ' if not loop.first }}SELECT {{ loop.index }}, * FROM (
            {{ faults | trim | indent(8) }})
        {%- endfor %}
    ) AS faults(priority, message)
    {% if after %}    RIGHT JOIN {{ after }} ON true{% endif %}
    HAVING CASE WHEN count(priority) = 0 THEN true ELSE error(
        concat('sqlbayes: ', regexp_replace(arg_min(message, (priority, encode(message))), '\p{Cc}', '?', 'g'))) END
)
{%- endmacro %}

-- A list of names, as a message shows it.
{% macro listed(names, most=20) -%}
concat('"', array_to_string({{ names }}[:{{ most }}], '", "'), '"',
            CASE WHEN len({{ names }}) > {{ most }} THEN ' and more' END)
{%- endmacro %}

-- A step's rows, once a check has passed. A plain join would skip the check if the step had no rows.
{% macro guarded(step, check) -%}
(SELECT *, true AS is_line FROM {{ step }}) RIGHT JOIN {{ check }} ON true WHERE coalesce(is_line, NOT {{ check }})
{%- endmacro %}
