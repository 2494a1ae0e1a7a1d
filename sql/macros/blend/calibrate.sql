-- From `out_of_fold` and `intercepts` to `calibrated_rows`. A calibration is a blend whose one term is the whole score.
{% from 'blend/weights.sql' import learn_weights %}
{% call scoped('calibration_design') %}
    -- Rows are weighted to the priors, or the biases would undo those that were given.
    possible_rows AS MATERIALIZED (
        SELECT row_number() OVER (ORDER BY class_id ASC, hash(scores) ASC, w ASC) AS example, class_id, scores,
            w * prior / class_size * whole / row_weight AS u
        FROM out_of_fold JOIN class_priors USING (class_id), weighting, (SELECT sum(class_size) AS whole FROM classes)
        WHERE scores[class_id] > -1e190
    ),
    examples AS (
        SELECT example, 0 AS fit, class_id, u, list_resize([]::DOUBLE[], len(scores), 0) AS offsets FROM possible_rows
    ),
    terms AS (SELECT 1 AS term_id),
    example_terms AS (SELECT example, term_id, scores AS xs FROM possible_rows, terms),
    {% include 'blend/design.sql' %}
{% endcall %},
-- A weak penalty keeps the temperature finite when the folds are separable.
calibration_penalty AS (SELECT 0 AS fit, 1 AS term_id, 1e0 AS ridge, 1e0 AS expected, 1e-6 AS least_weight),
{{ learn_weights('calibration_design', 'calibration_penalty', tolerance='1e-12') }},
calibrated_rows AS (
    SELECT unnest(['calibration', 'intercept']) AS statistic, class,
        unnest([biases[class_id], weights[1] * intercept + biases[class_id]]) AS value
    FROM intercepts, weight_optima
    UNION ALL BY NAME SELECT 'temperature' AS statistic, weights[1] AS value FROM weight_optima
),
