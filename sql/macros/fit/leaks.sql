-- `leak_rows`: the features that all but give the label away. bayes_describe notes them.
{% call scoped('leak_rows') %}
    counts AS NOT MATERIALIZED (SELECT part AS segment, * EXCLUDE (part) FROM model_counts WHERE part = 0),
    {% include 'fit/givens.sql' %}
    {% include 'estimate/leaks.sql' %}
    SELECT 'leak' AS statistic, named.feature FROM leaks JOIN feature_columns AS named ON feature_id = leaks.feature
{% endcall %},
