-- From the counts to `estimated`, the parameters but for the intercepts of segment 0, which a calibration changes.
{% from 'fit/fragments.sql' import fittable, planned_if, scoped, HAS_SEGMENTS, KIND_IS_COUNTED with context %}
{% set inputs %}
counts AS NOT MATERIALIZED (
    SELECT part AS segment, * EXCLUDE (part) FROM segment_counts
    {% call planned_if(HAS_SEGMENTS) %}
    WHERE part = 0 OR part IN (
        {{ fittable("(SELECT part AS segment, class FROM segment_counts WHERE statistic = 'count')") }})
    {% endcall %}
),
{% include 'fit/givens.sql' %}
{% endset %}
{% call scoped('estimated') %}
    {{ inputs }}
    {% include 'fit/formulas.sql' %}
    SELECT * EXCLUDE (segment), segment_names[segment] AS level2 FROM segment_parameters, segment_list
    WHERE statistic <> 'intercept' OR segment > 0
{% endcall %},
{% if spec_is_stored is not defined %}
{% call unless(KIND_IS_COUNTED) %}
-- The fitted kinds choose their vocabulary as the counted ones do.
{% call scoped('known_words') %}
    {{ inputs }}
    {% include 'estimate/priors.sql' %},
    {% include 'estimate/vocabulary.sql' %}
    SELECT named.feature, level AS word
    FROM known_words JOIN feature_columns AS named ON feature_id = known_words.feature
{% endcall %},
{% endcall %}
{% endif %}
