-- The rows of a new model that has learned the rows of both.
{% from 'change/fragments.sql' import not_counted, stored_counts, stored_histograms %}
{% from 'fit/model_rows.sql' import NOW %}
{% set spec_is_stored, factor, sealed_step = true, 1, 'merged_rows' %}
{% call frame('bayes_merge', tables=['model', 'other'], parameters=['model', 'other']) %}
{% include 'change/spec.sql' %}
{{ checked_model('other') }},
{% include 'change/differences.sql' %}
both_models AS NOT MATERIALIZED (FROM model_rows UNION ALL FROM other_rows),
{% call check('parts_checked', after='(FROM model_checked, other_checked)') %}
    {% for argument in ['model', 'other'] %}
    {{ not_counted(argument, 'merge') }};

    SELECT format('Cannot merge the blend "{}", as its weights do not add up. Add the other rows to one of the models '
        || 'with bayes_update, fit on all the rows, or fit each with kind := ''naive_bayes''.', {{ argument }})
    FROM {{ argument }}_rows, arguments WHERE statistic = 'kind' AND text = 'blend';

    SELECT format('Cannot merge the calibrated model "{}", as calibrations do not add up. Fit without calibrate.',
        {{ argument }})
    FROM {{ argument }}_rows, arguments WHERE statistic = 'calibration';
    {% endfor %}

    SELECT format('Cannot merge models that differ in {}. Fit them with the same options, types and bins.', difference)
    FROM differences QUALIFY priority = min(priority) OVER ();

    SELECT 'Cannot merge models that differ in their rule for words: in scripts without spaces, an earlier release '
        || 'took a whole run of characters for a word, and this one takes each pair. Fit the older model again.'
    FROM both_models LEFT JOIN stored_features USING (feature)
    HAVING count(*) FILTER (statistic = 'option' AND level = 'word_rule') = 1 AND bool_or(
        statistic IN ('rows_with', 'given_word') AND fitted_type IS DISTINCT FROM 'set'
        AND regexp_matches(level, '{{ UNSPACED }}'));
{% endcall %},
feature_columns AS MATERIALIZED (SELECT stored_features.* FROM stored_features, parts_checked),
blend_numbers AS (FROM feature_columns WHERE false),
bin_edges AS (SELECT feature_id, given_edges AS edges FROM feature_columns WHERE type = 'binned'),
segment_spellings AS (SELECT DISTINCT level2 AS segment_name, level2 AS segment_text FROM both_models),
{% include 'fit/segments.sql' %}
parts AS MATERIALIZED (
    SELECT segment, 2 * segment + unnest([0, 1]) AS part, 1e0 AS factor
    FROM (SELECT segment FROM segment_numbers UNION ALL SELECT 0), parts_checked
),
part_counts AS MATERIALIZED ({{ stored_counts('model', 0) }} UNION ALL {{ stored_counts('other', 1) }}),
part_histograms AS ({{ stored_histograms('model', 0) }} UNION ALL {{ stored_histograms('other', 1) }}),
new_classes AS (FROM stored_classes UNION SELECT class FROM other_rows WHERE statistic = 'class'),
{% include 'change/recount.sql' %}
{% include 'change/table.sql' %}
merged_rows AS (
    FROM recounted_rows
    UNION ALL BY NAME SELECT 'version' AS statistic, 0 AS value
    UNION ALL BY NAME SELECT 'fitted_at' AS statistic, {{ NOW }} AS text
    UNION ALL BY NAME SELECT DISTINCT * FROM both_models WHERE statistic = 'batch'
    UNION ALL BY NAME
    SELECT statistic, level, min(value) AS value FROM both_models
    WHERE statistic = 'option' AND level IN ('decay', 'word_rule') GROUP BY ALL
),
{% include 'fit/seal.sql' %}
{% endcall %}
