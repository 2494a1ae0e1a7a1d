-- Fit a model, and return the rows of docs/model-table.md.
{% call frame('bayes_fit', tables=['source'], parameters=[
    'source', 'target', "kind := 'naive_bayes'", 'features := NULL', 'exclude := NULL', 'types := NULL',
    'smoothing := 1', 'priors := NULL', 'positive := NULL', 'weight := NULL', 'unbiased := false', 'shrinkage := 0',
    'bins := 10', 'vocabulary := 50000']) %}
{{ unpack('source') }},
{% include 'fit/options.sql' %}
{% include 'fit/columns.sql' %}
{% include 'fit/labels.sql' %}
{% include 'fit/inference.sql' %}
{% include 'fit/classes.sql' %}
{% include 'fit/tallies.sql' %}
{% include 'fit/quantiles.sql' %}
{% include 'fit/levels.sql' %}
{% include 'fit/words.sql' %}
{% include 'fit/counts.sql' %}
{% include 'fit/covariance.sql' %}
{% include 'fit/precision.sql' %}
{% include 'fit/gaussians.sql' %}
{% include 'fit/table.sql' %}
FROM model_rows
UNION ALL BY NAME
SELECT 'checksum' AS statistic, count(*)::DOUBLE AS value, {{ checksum() }} AS text FROM model_rows
{% endcall %}
