-- The learner of a blend's weights, and of a calibration, which is a blend of one term.
{% from 'learn/optimiser.sql' import minimise %}

-- The step `weight_optima` (fit, weights, biases, rounds, converged). For each fit it minimises
--     Σ u · log loss of softmax(offset + bias + Σ weight · x) + ½ Σ ridge · (weight − expected)² + ½ · 0.01 Σ bias²
-- over the `design` of design.sql. `penalties` has (fit, term_id, ridge, expected, least_weight).
-- It stops when a step promises less than `tolerance` times the loss.
{% macro learn_weights(design, penalties, tolerance) -%}
{% set BIAS_RIDGE = '1e-2' %}
-- A row's loss is capped, so that one with a wild value has no influence.
{% set MAX_LOSS = 20 %}
-- A point is the weights, and then a bias per class. It starts where a typical row's scores are under 1 apart, so that
-- its probabilities are not saturated and a wild row's are.
weight_sizes AS MATERIALIZED (
    SELECT fit, greatest(sum(list_sum(us) ORDER BY batch ASC, class_id ASC), 1e-3) AS n
    FROM (SELECT DISTINCT fit FROM {{ penalties }}) LEFT JOIN {{ design }} USING (fit) GROUP BY fit
),
weight_slots AS MATERIALIZED (
    SELECT fit, term_id AS slot, ridge, expected, least_weight,
        0.5 / count(*) OVER (PARTITION BY fit) / exp(coalesce(log_spread, 0)) AS start
    FROM {{ penalties }} LEFT JOIN (
        SELECT fit, term_id, round(sum(total) / sum(size), 3) AS log_spread
        FROM (
            SELECT fit, len(offsets) AS size, generate_subscripts(by_term, 1) AS term_id,
                unnest(list_transform(by_term, lambda xs:
                    list_sum(list_transform(xs, lambda x: CASE WHEN abs(x) < 1e9 THEN ln(1 + abs(x)) ELSE 0 END))))
                    AS total
            FROM {{ design }})
        GROUP BY fit, term_id
    ) USING (fit, term_id)
    UNION ALL
    SELECT fit, term_count + class_id, {{ BIAS_RIDGE }}, 0, '-inf'::DOUBLE, 0
    FROM (SELECT fit, count(*) AS term_count FROM {{ penalties }} GROUP BY fit), classes
),
weight_starts AS (
    SELECT fit, 500 AS max_rounds, 1e0 / count(*) FILTER (isfinite(least_weight)) AS scale,
        list(start ORDER BY slot ASC) AS point, list(least_weight ORDER BY slot ASC) AS floors
    FROM weight_slots GROUP BY fit
),
{% call minimise('weight_points', 'weight_starts', has_floors=true) %}
-- Each rival's odds against the actual class. A fit that has ended has no trial.
trial_odds AS (
    SELECT *, CASE WHEN trial IS NOT NULL THEN list_transform(by_line, lambda xs, i:
        exp(least(offsets[i] + list_dot_product(xs, weights) + biases[(i - 1) % len(rivals) + 1], 30))) END AS odds
    FROM (
        SELECT *, trial[:len(by_term)] AS weights,
            list_transform(rivals, lambda k: trial[len(by_term) + k] - trial[len(by_term) + class_id]) AS biases
        FROM (
            SELECT {{ design }}.*, points[list_position(running_fits, fit)] AS trial
            FROM {{ design }}, (SELECT list(fit) AS running_fits, list(trial) AS points FROM trials)))
),
-- The derivatives of the loss by each line's score are u p and u p (1 − p).
trial_lines AS (
    SELECT *, list_transform(slopes, lambda slope, i: slope * (1 - odds[i] / totals[(i - 1) // len(rivals) + 1]))
        AS bends
    FROM (
        SELECT *, list_transform(odds, lambda one, i: one * says[(i - 1) // len(rivals) + 1]) AS slopes
        FROM (
            SELECT *, list_transform(totals, lambda total, r:
                CASE WHEN total < exp({{ MAX_LOSS }}) THEN us[r] / total ELSE 0 END) AS says
            FROM (
                SELECT *, list_transform(us, lambda u, r: 1 + list_sum(odds[(r - 1) * len(rivals) + 1:r * len(rivals)]))
                    AS totals
                FROM trial_odds)))
),
-- The derivatives by each weight, and then by each bias. The actual class's bias moves against all its rivals.
batch_sums AS (
    SELECT fit, list_dot_product(us, list_transform(totals, lambda total: least(ln(total), {{ MAX_LOSS }}))) AS loss,
        {%- for name, matrix, sign in [('slopes', 'by_term', '-'), ('bends', 'squares', '')] %}
        list_transform({{ matrix }}, lambda xs: list_dot_product(xs, {{ name }})) || list_concat(
            rival_{{ name }}[:class_id - 1], [{{ sign }}list_sum({{ name }})], rival_{{ name }}[class_id:])
                AS {{ name }},
        {%- endfor %}
    FROM (
        SELECT *, {{ strided('slopes', 'len(rivals)', 'list_sum') }} AS rival_slopes,
            {{ strided('bends', 'len(rivals)', 'list_sum') }} AS rival_bends
        FROM trial_lines)
),
slot_sums AS (
    SELECT fit, slot, sum({{ addable('loss / n', 2) }}) AS loss, sum({{ addable('slope / n', 2) }}) AS slope,
        sum({{ addable('bend / n', 2) }}) AS bend
    FROM (
        SELECT fit, loss, unnest(slopes) AS slope, unnest(bends) AS bend, generate_subscripts(slopes, 1) AS slot
        FROM batch_sums
    ) JOIN weight_sizes USING (fit)
    GROUP BY fit, slot
),
evaluations AS (
    SELECT fit, coalesce(max(slot_sums.loss), 0) + sum({{ addable('ridge * away * away / 2 / n', 2) }}) AS total,
        total AS loss, {{ tolerance }} * total + 1e-13 AS tolerance,
        list(coalesce(slope, 0) + ridge * away / n ORDER BY slot ASC) AS gradient,
        list(greatest(coalesce(bend, 0) + ridge / n, 1e-14) ORDER BY slot ASC) AS curvature
    FROM (SELECT *, trial[slot] - expected AS away FROM trials JOIN weight_slots USING (fit))
    JOIN weight_sizes USING (fit)
    LEFT JOIN slot_sums USING (fit, slot)
    GROUP BY fit
)
{% endcall %},
-- Adding the same to every bias changes only the penalty, which is least when they sum to zero.
weight_optima AS MATERIALIZED (
    SELECT fit, rounds, converged, list_transform(point[:-class_count - 1], lambda weight: greatest(weight, 0))
        AS weights,
        list_transform(point[-class_count:], lambda bias: bias - list_avg(point[-class_count:])) AS biases
    FROM weight_points, (SELECT count(*) AS class_count FROM classes)
)
{%- endmacro %}
