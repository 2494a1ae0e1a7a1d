-- `known_words`: logistic and scorecard choose their vocabulary as the counted kinds do.
{% call scoped('known_words') %}
    counts AS NOT MATERIALIZED (SELECT part AS segment, * EXCLUDE (part) FROM model_counts),
    {% include 'fit/givens.sql' %}
    {% include 'estimate/priors.sql' %},
    {% include 'estimate/vocabulary.sql' %}
    SELECT named.feature, level AS word
    FROM known_words JOIN feature_columns AS named ON feature_id = known_words.feature
{% endcall %},
