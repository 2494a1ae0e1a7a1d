-- A scorecard as a lender prints it: a line per bin. A row scores the sum of the points of its bins.
{% call frame('bayes_points', tables=['model'], parameters=['model', 'base := 600', 'odds := 50', '"double" := 20']) %}
{% include 'score/model.sql' %}
{% include 'score/classes.sql' %}
{% include 'describe/tables.sql' %},
{% include 'points/arguments.sql' %}
{% include 'points/scale.sql' %}
{% include 'describe/points.sql' %}
SELECT {{ uncollated('feature') }} AS feature, {{ uncollated('bin') }} AS bin, n AS "rows", woe, points, low, high
FROM {{ guarded('card_lines', 'card_checked') }} ORDER BY position ASC
{% endcall %}
