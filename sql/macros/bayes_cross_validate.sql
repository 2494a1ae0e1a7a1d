-- One row of metrics, of each fold's rows under the model of the other folds, or of the earlier ones.
{% from 'fit/variants.sql' import FIT_OPTIONS, widest_source %}
{% set has_folds_argument = true %}
{% set fold_count = '(SELECT TRY_CAST(folds AS BIGINT) FROM arguments, validation_checked)' %}
{% set seed = '(SELECT TRY_CAST(seed AS DOUBLE) FROM arguments)' %}
{% set gap = '(SELECT TRY_CAST(gap AS DOUBLE) FROM arguments)' %}
{% set is_forward = spliced("CASE WHEN forward::VARCHAR = 'true' THEN 'true' ELSE 'false' END") %}
{% set FOLDS_NAMES_COLUMN = "typeof(folds) = 'VARCHAR'" %}
{% call frame('bayes_cross_validate', tables=['source', 'costs'], parameters=[
    'source', 'target', 'folds := 5', 'seed := 0', 'costs := NULL', 'reject_cost := NULL', "reject_action := 'reject'"
    ] + FIT_OPTIONS + ['forward := false', 'gap := 0']) %}
{{ unpack('source', widest=widest_source(has_folds=true)) }},
{% include 'fit/specify.sql' %}
{% call when(FOLDS_NAMES_COLUMN) %}
{% include 'folds/named.sql' %}
{% endcall %}
{% call unless(FOLDS_NAMES_COLUMN) %}
{% include 'fit/draws.sql' %}
{% include 'folds/assign.sql' %}
{% endcall %}
{% include 'folds/models.sql' %}
{% call scoped('judgement') %}
    {% include 'folds/scores.sql' %}
    {% include 'evaluate/metrics.sql' %}
{% endcall %}
FROM judgement
{% endcall %}
