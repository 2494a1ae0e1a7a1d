-- The rows of a model that has also learned the source. A batch that it already has leaves it as it is.
{% from 'change/fragments.sql' import not_counted %}
{% set spec_is_stored, factor, sealed_step = true, 1, 'updated_rows' %}
{% set decay = '(SELECT TRY_CAST(decay AS DOUBLE) FROM arguments, request_checked)' %}
{% call frame('bayes_update', tables=['source', 'model'],
    parameters=['model', 'source', 'batch := NULL', 'decay := 1']) %}
{% include 'change/spec.sql' %}
{% call check('request_checked', after='model_checked') %}
    {{ not_counted('model', 'update') }};

    SELECT 'decay must be a number above 0 and at most 1, as in 0.9. It multiplies the earlier counts.'
    FROM (SELECT TRY_CAST(decay::VARCHAR AS DOUBLE) AS factor FROM arguments)
    WHERE (factor > 0 AND factor <= 1) IS NOT TRUE;

    SELECT format('The weights of the blend "{}" rest on only {:.0f} rows, and bayes_update cannot refine them. '
        || 'Fit it again on all the rows, or update it in Python or with the sqlbayes command.', model, value)
    FROM model_rows, arguments
    WHERE statistic = 'weight_rows' AND value < 1000
        AND NOT EXISTS (FROM model_rows WHERE statistic = 'batch' AND level = {{ exact('batch') }});
{% endcall %},
skipping AS MATERIALIZED (
    SELECT count(*) > 0 AS is_skipped FROM model_rows, arguments
    WHERE statistic = 'batch' AND level = {{ exact('batch') }}
),
{% include 'change/batch.sql' %}
new_classes AS MATERIALIZED (SELECT class FROM class_counts ANTI JOIN stored_classes USING (class)),
{% call check('parts_checked', after='values_checked') %}
    SELECT format('These rows bring the new class "{}", which {} cannot cover. Fit the model again.', class,
        CASE WHEN is_calibrated THEN 'a calibration' ELSE 'given priors' END)
    FROM new_classes, settings WHERE is_calibrated OR prior_rule = 'given';
{% endcall %},
{% include 'change/recount.sql' %}
{% include 'change/table.sql' %}
{% include 'change/next_version.sql' %}
updated_rows AS (
    SELECT changed.*
    FROM skipping, (
        FROM next_version
        UNION ALL BY NAME
        SELECT 'batch' AS statistic, batch::VARCHAR AS level, 1 AS value FROM arguments WHERE batch IS NOT NULL
    ) AS changed
    WHERE NOT is_skipped
    UNION ALL BY NAME
    SELECT model_rows.* FROM skipping, model_rows WHERE is_skipped AND statistic NOT IN ('format', 'checksum')
),
{% include 'fit/seal.sql' %}
{% endcall %}
