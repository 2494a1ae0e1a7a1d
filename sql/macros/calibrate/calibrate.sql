-- From `out_of_fold` and `intercepts` to `calibrated_rows`, as docs/models.md defines it.
{% from 'learn/optimiser.sql' import addable, minimise, with_softmax %}
{% set MIN_TEMPERATURE = '1e-6' %}
-- Between two scores of a row. At every temperature, a class that far behind is as good as impossible.
{% set MAX_GAP = '1e9' %}
-- Of one row. A row past this limit, as one with a wild value is, has no say in the calibration.
{% set MAX_LOSS = 20 %}
-- Rows are weighted to the priors, or the offsets would undo those that were given.
possible_rows AS MATERIALIZED (
    SELECT class_id, w * prior / class_size AS share, list_max(scores) AS best, scores
    FROM out_of_fold JOIN class_priors USING (class_id) WHERE scores[class_id] > -1e190
),
calibration_rows AS MATERIALIZED (
    SELECT class_id, share, list_transform(scores, lambda score: greatest(score - best, -{{ MAX_GAP }})) AS gaps
    FROM possible_rows
),
-- A point is the logarithm of the temperature, and then the offsets. It starts where a typical row's scores are
-- about 1 apart, so that its probabilities are not saturated and a wild row's are.
calibration_start AS (
    SELECT 0 AS fit, 1 AS scale, 300 AS max_rounds,
        list_resize([-coalesce(sum({{ addable('share * ln(spread)', 2) }}), 0)], 1 + (SELECT count(*) FROM classes), 0)
            AS point
    FROM (
        SELECT share, 1 - list_min(list_filter(gaps, lambda gap: gap > -{{ MAX_GAP }})) AS spread FROM calibration_rows)
),
{% call minimise('calibration_optimum', 'calibration_start') %}
trial_calibrations AS MATERIALIZED (
    SELECT fit, trial, exp(least(trial[1], 30)) AS slope_by_log, {{ MIN_TEMPERATURE }} + slope_by_log AS temperature,
        (SELECT sum(class_size ORDER BY class_id ASC) FROM classes) AS whole_weight
    FROM trials
),
trial_scores AS (
    SELECT *, list_transform(gaps, lambda gap, k: temperature * gap + trial[k + 1]) AS scores
    FROM calibration_rows, trial_calibrations
),
-- A line per row and class. `lead` is how far the class is ahead of the expected one, per unit of the logarithm.
residuals AS (
    SELECT share, loss, CASE WHEN loss < {{ MAX_LOSS }} THEN share ELSE 0 END AS say,
        unnest(probabilities) AS p, generate_subscripts(gaps, 1) AS k, (k = class_id)::DOUBLE AS is_actual,
        slope_by_log * (unnest(gaps) - expected) AS lead
    FROM (SELECT *, list_dot_product(probabilities, gaps) AS expected FROM {{ with_softmax('trial_scores') }})
),
class_sums AS MATERIALIZED (
    SELECT k, sum({{ addable('share * is_actual * least(loss, ' ~ MAX_LOSS ~ ')') }}) AS loss,
        sum({{ addable('say * (p - is_actual)') }}) AS slope, sum({{ addable('say * p * (1 - p)') }}) AS curvature,
        sum({{ addable('-say * is_actual * lead') }}) AS log_slope,
        sum({{ addable('say * p * lead * lead') }}) AS log_curvature
    FROM residuals GROUP BY k
),
-- The weak penalty ½ (T - 1)² + 0.005 Σ b² keeps the answer finite when the folds are separable.
penalised AS (
    SELECT 1 AS slot, coalesce(loss, 0) + pow(temperature - 1, 2) / 2 / whole_weight AS loss,
        coalesce(slope, 0) + slope_by_log * (temperature - 1) / whole_weight AS slope,
        coalesce(curvature, 0) + slope_by_log * slope_by_log / whole_weight AS curvature
    FROM trial_calibrations,
        (SELECT sum(loss) AS loss, sum(log_slope) AS slope, sum(log_curvature) AS curvature FROM class_sums)
    UNION ALL
    SELECT class_id + 1, 0.005 * pow(trial[class_id + 1], 2) / whole_weight,
        coalesce(slope, 0) + 0.01 * trial[class_id + 1] / whole_weight, coalesce(curvature, 0) + 0.01 / whole_weight
    FROM classes LEFT JOIN class_sums ON k = class_id, trial_calibrations
),
evaluations AS (
    SELECT 0 AS fit, sum(loss ORDER BY slot ASC) AS loss, list(slope ORDER BY slot ASC) AS gradient,
        list(greatest(curvature, 1e-14) ORDER BY slot ASC) AS curvature, 1e-12 AS tolerance
    FROM penalised HAVING count(*) > 0
)
{% endcall %},
-- Adding the same to every offset changes only the penalty, which is least when they sum to zero.
calibration AS MATERIALIZED (
    SELECT class_id, {{ MIN_TEMPERATURE }} + exp(point[1]) AS temperature,
        point[class_id + 1] - list_avg(point[2:]) AS class_offset
    FROM calibration_optimum, classes
),
calibrated_rows AS (
    SELECT unnest(['calibration', 'intercept']) AS statistic, class,
        unnest([class_offset, temperature * intercept + class_offset]) AS value
    FROM intercepts JOIN calibration USING (class_id)
    UNION ALL BY NAME SELECT DISTINCT 'temperature' AS statistic, temperature AS value FROM calibration
),
