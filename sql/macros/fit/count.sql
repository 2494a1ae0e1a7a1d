-- From the rows to `segment_counts`, and to `counted`, the same as the rows of a model.
{% from 'fit/fragments.sql' import counted_step, scoped, HAS_SEGMENTS with context %}
{% set histogram_bins = 10 %}
{% include 'fit/parts.sql' %}
{% call when(HAS_SEGMENTS) %}
{% call scoped('segment_counts') %}
    {% include 'fit/givens.sql' %}
    parts AS MATERIALIZED (SELECT DISTINCT 0 AS segment, part, 1e0 AS factor FROM part_totals),
    part_counts AS NOT MATERIALIZED (FROM tallied),
    {% include 'estimate/combine.sql' %}
    FROM tallied WHERE part > 0
    UNION ALL SELECT segment, statistic, feature, {{ exact('level') }}, feature2, class, value FROM counts
{% endcall %},
{% endcall %}
{% call unless(HAS_SEGMENTS) %}
segment_counts AS NOT MATERIALIZED (FROM tallied),
{% endcall %}
{{ counted_step('segment_counts', 'tallied_histograms') }},
