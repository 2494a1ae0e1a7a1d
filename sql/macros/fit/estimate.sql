-- From `model_counts` to `estimates`: each model's parameters, with its number as `segment`.
-- A blend's are not yet weighted, and have the `term_id` of their term.
{% from 'fit/parts.sql' import fittable, FOLD with context %}
{% from 'fit/variants.sql' import planned_if, planned_unless, HAS_SEGMENTS, IS_BLEND with context %}
{% call scoped('estimates') %}
    unpadded_counts AS NOT MATERIALIZED (
        SELECT part AS segment, * EXCLUDE (part) FROM model_counts
        {% call planned_if(HAS_SEGMENTS) %}
        WHERE part % {{ FOLD }} = 0 OR part IN (
            {{ fittable("(SELECT part AS segment, class FROM model_counts WHERE statistic = 'count')") }})
        {% endcall %}
    ),
    {% include 'fit/givens.sql' %}
    {% call planned_if(IS_BLEND) %}{% include 'blend/classes.sql' %},{% endcall %}
    {% call planned_unless(IS_BLEND) %}counts AS NOT MATERIALIZED (FROM unpadded_counts),{% endcall %}
    {% include 'fit/formulas.sql' %}
    FROM segment_parameters
{% endcall %},
