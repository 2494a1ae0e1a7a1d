-- A row per column of the training source: the features, strongest beyond chance first, and then the others.
{% call frame('bayes_describe', tables=['model'], parameters=['model']) %}
{% include 'score/model.sql' %}
{% include 'score/classes.sql' %}
{% include 'describe/tables.sql' %},
{% include 'describe/distributions.sql' %}
{% include 'describe/information.sql' %},
{% include 'describe/chance.sql' %},
{% include 'describe/notes.sql' %}
training_columns AS (
    SELECT 1 AS part, feature_id, feature, fitted_type AS type, coalesce(corrected, 0) AS corrected,
        coalesce(CASE WHEN model_kind = 'blend' THEN corrected ELSE information_value END, 0) AS information_value
    FROM described LEFT JOIN corrected_values USING (feature, feature_id), settings
    UNION ALL BY NAME SELECT 2 AS part, feature FROM parameters WHERE statistic = 'left_out' AND feature NOT IN (FROM entity_column)
    UNION ALL BY NAME SELECT 3 AS part, feature, 'entity' AS type FROM entity_column ANTI JOIN described USING (feature)
    UNION ALL BY NAME SELECT 3 AS part, weight_name AS feature, 'weight' AS type FROM settings WHERE feature IS NOT NULL
    UNION ALL BY NAME SELECT 3 AS part, segment_name AS feature, 'by' AS type FROM settings WHERE feature IS NOT NULL
    UNION ALL BY NAME SELECT 4 AS part, label_name AS feature, 'target' AS type FROM label_column
),
lines AS (FROM training_columns LEFT JOIN notes USING (feature))
SELECT {{ uncollated('feature') }} AS feature, {{ uncollated('type') }} AS type, information_value,
    {{ uncollated('note') }} AS note
FROM {{ guarded('lines', 'model_checked') }}
ORDER BY part ASC, corrected DESC, information_value DESC, feature_id ASC, encode(feature) ASC
{% endcall %}
