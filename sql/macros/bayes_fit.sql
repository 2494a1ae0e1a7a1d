-- Fit a model, and return the rows of docs/model-table.md.
{% from 'fit/model_rows.sql' import counted_step, estimated_step %}
{% from 'fit/parts.sql' import INNER %}
{% from 'fit/variants.sql' import FIT_OPTIONS, IS_BLEND, widest_source %}
{% set IS_LEARNED = exact('kind') ~ " IN ('logistic', 'scorecard')" %}
{% set IS_CALIBRATED = 'TRY_CAST(calibrate AS BOOLEAN) AND NOT ' ~ IS_BLEND %}
{% call frame('bayes_fit', tables=['source'], parameters=['source', 'target'] + FIT_OPTIONS) %}
{{ unpack('source', widest=widest_source()) }},
{% include 'fit/specify.sql' %}
{% include 'fit/count.sql' %}
{% include 'fit/histograms.sql' %}
{{ counted_step('model_counts WHERE part < ' ~ INNER, 'tallied_histograms') }},
{% include 'fit/leaks.sql' %}
{% include 'fit/estimate.sql' %}
{% call when(IS_BLEND) %}
{% include 'blend/learn.sql' %}
{% endcall %}
{% include 'blend/weigh.sql' %}
{{ estimated_step() }},
class_priors AS (
    SELECT classes.*, value AS prior FROM classes JOIN estimated USING (class)
    WHERE statistic = 'prior' AND level2 IS NULL
),
{% call when(IS_CALIBRATED ~ ' OR ' ~ IS_LEARNED) %}
{% include 'fit/draws.sql' %}
{% endcall %}
{% call when(IS_CALIBRATED) %}
{% include 'folds/assign.sql' %}
{% endcall %}
{% call when(IS_LEARNED) %}
{% include 'learn/learn.sql' %}
{% endcall %}
{% call unless(IS_LEARNED) %}
intercepts AS (
    SELECT class, class_id, value AS intercept FROM classes JOIN weighted_estimates USING (class)
    WHERE statistic = 'intercept' AND segment = 0
),
{% call when(IS_CALIBRATED) %}
{% include 'folds/out_of_fold.sql' %}
{% endcall %}
{% endcall %}
{% call when(IS_CALIBRATED) %}
{% include 'blend/calibrate.sql' %}
{% endcall %}
model_rows AS (
    FROM request_rows UNION ALL BY NAME FROM leak_rows UNION ALL BY NAME FROM estimated
    {% call unless(IS_LEARNED) %} UNION ALL BY NAME FROM edge_rows UNION ALL BY NAME FROM counted {% endcall %}
    {% call when(IS_LEARNED) %} UNION ALL BY NAME FROM learned_rows {% endcall %}
    {% call when(IS_BLEND) %} UNION ALL BY NAME FROM scale_rows UNION ALL BY NAME FROM blend_rows {% endcall %}
    {% call when(IS_CALIBRATED) %} UNION ALL BY NAME FROM calibrated_rows {% endcall %}
    {% call unless(IS_CALIBRATED) %}
    UNION ALL BY NAME SELECT 'temperature' AS statistic, 1 AS value
    UNION ALL BY NAME SELECT 'intercept' AS statistic, class, intercept AS value FROM intercepts
    {% endcall %}
    UNION ALL BY NAME
    SELECT 'unconverged' AS statistic, max(rounds) AS value
    FROM (
        SELECT NULL::INTEGER AS rounds
        {% call when(IS_LEARNED) %} UNION ALL SELECT rounds FROM optima WHERE fit = 0 AND NOT converged {% endcall %}
        {% call when(IS_CALIBRATED ~ ' OR ' ~ IS_BLEND) %}
        UNION ALL SELECT rounds FROM weight_optima WHERE NOT converged
        {% endcall %})
),
{% include 'fit/seal.sql' %}
{% endcall %}
