-- A blend's `learned_weights` and `learned_biases`, for each fit.
{% from 'blend/weights.sql' import learn_weights %}
{% call scoped('blend_design') %}
    {% include 'blend/examples.sql' %}
    terms AS (SELECT term_id FROM blend_terms),
    {% include 'blend/design.sql' %}
{% endcall %},
blend_fits AS MATERIALIZED (
    SELECT fit, coalesce(sum(list_sum(us) ORDER BY batch ASC, class_id ASC), 0) AS n
    FROM (SELECT DISTINCT fit FROM training_folds) LEFT JOIN blend_design USING (fit) GROUP BY fit
),
-- With few rows, the weights are drawn to those of a tempered naive Bayes, in which a column's terms share one weight.
-- The ridge also grows with the terms per row, as among many terms some fit the labels by chance.
blend_penalties AS (
    SELECT fit, term_id, 0e0 AS least_weight, 100 / greatest(n, 1e-3) AS pull,
        3 + pull + 200 * count(*) OVER (PARTITION BY fit) / greatest(n, 100) AS ridge,
        CASE WHEN feature_id IS NULL THEN 0
            ELSE 0.5 * pull / ridge / sqrt(column_count) / count(*) OVER (PARTITION BY fit, feature_id) END AS expected
    FROM blend_fits, blend_terms, (SELECT count(*) AS column_count FROM feature_columns)
),
{{ learn_weights('blend_design', 'blend_penalties', tolerance='1e-6') }},
learned_weights AS MATERIALIZED (SELECT fit, term_id, weights[term_id] AS weight FROM weight_optima, blend_terms),
learned_biases AS MATERIALIZED (SELECT fit, class, biases[class_id] AS bias FROM weight_optima, classes),
blend_rows AS (
    SELECT 'term_weight' AS statistic, feature, term AS level, weight AS value
    FROM learned_weights JOIN blend_terms USING (term_id)
    UNION ALL BY NAME SELECT 'bias' AS statistic, class, bias AS value FROM learned_biases
    UNION ALL BY NAME SELECT 'weight_rows' AS statistic, round(n, 6) AS value FROM blend_fits
),
