-- The optimiser of logistic, scorecard, the blend and the calibration, and what their losses share.

-- Rows that have `scores` and a `class_id`, with their `probabilities` and their log `loss`.
{% macro with_softmax(rows) -%}
(
        SELECT *, list_transform(odds, lambda one: one / total) AS probabilities,
            best - scores[class_id] + ln(total) AS loss
        FROM (
            SELECT *, list_sum(odds) AS total
            FROM (
                SELECT *, list_transform(scores, lambda score: exp(score - best)) AS odds
                FROM (SELECT *, list_max(scores) AS best FROM {{ rows }}))))
{%- endmacro %}

{% macro longest(vector) -%}
greatest(list_max({{ vector }}), -list_min({{ vector }}))
{%- endmacro %}

-- Entry j of the sum of some vectors, each times its factor.
{% macro combined(vectors, factors) -%}
list_dot_product({{ factors }}, list_transform({{ vectors }}, lambda vector: vector[j]))
{%- endmacro %}

-- The step `name` (fit, point, loss, rounds, converged): the least point of one loss per fit, by L-BFGS.
--
-- `starts` has (fit, point, scale, max_rounds), where `scale` is the part of a diagonal Newton step to try first.
-- The body is steps that read `trials` (fit, trial) and end in `evaluations` (fit, loss, gradient, curvature,
-- tolerance), where `curvature` is near the Hessian's diagonal and above zero.
-- A fit has converged when its next step promises to gain no more than `tolerance`.
-- With `has_floors`, `starts` also has `floors`, the least value of each coordinate. One that rests on its floor, with
-- the gradient pressing it down, is held there and left out of the next step.
--
-- The state keeps the last steps s and the `changes` y that they made in the gradient. It is the compact form of
-- Byrd, Nocedal and Schnabel, which needs no loop: with R the upper triangle of S'Y, `duals` is U = S inv(R)' and
-- `spans` is R's diagonal D. Then the step is -(z + U (D U'g - Y'z)), with z = scale * (g - Y U'g) / curvature.
{% macro minimise(name, starts, has_floors=false) -%}
{% set evaluation = caller() %}
{% macro unless_held(value, pressure) -%}
{{ 'if(point[j] <= floors[j] AND ' ~ pressure ~ ', 0, ' ~ value ~ ')' if has_floors else value }}
{%- endmacro %}
{% set floors = 'floors,' if has_floors else '' %}
{% set MAX_KEPT_STEPS = 200 %}
{% set MAX_KEPT_NUMBERS = 300000 %}
{% set LOSS_NOISE = '1e-11' %}
{% call scoped(name) %}
    RECURSIVE descent AS (
        SELECT fit, {{ floors }} max_rounds, 0 AS rounds, false AS converged, point, 'inf'::DOUBLE AS loss,
            list_transform(point, lambda x: 0e0) AS gradient, list_transform(point, lambda x: 1e0) AS curvature,
            list_transform(point, lambda x: 0e0) AS step, scale::DOUBLE AS scale,
            []::DOUBLE[][] AS duals, []::DOUBLE[][] AS changes, []::DOUBLE[] AS spans
        FROM {{ starts }}
        UNION ALL (
        WITH running AS NOT MATERIALIZED (FROM descent WHERE NOT converged AND rounds < max_rounds),
        trials AS (SELECT fit, list_transform(point, lambda x, j: x + step[j]) AS trial FROM running),
        {{ evaluation | trim | indent(8) }},
        -- Move to the trial if it meets Armijo's condition. Its gradient updates the curvature either way.
        moved AS (
            SELECT fit, {{ floors }} max_rounds, rounds + 1 AS rounds, tolerance, step, scale, duals, changes, spans,
                found.loss <= running.loss + 1e-4 * list_dot_product(running.gradient, step) + {{ LOSS_NOISE }}
                    AS is_better,
                CASE WHEN is_better THEN list_transform(point, lambda x, j: x + step[j]) ELSE point END AS point,
                {%- for part in ['loss', 'gradient', 'curvature'] %}
                CASE WHEN is_better THEN found.{{ part }} ELSE running.{{ part }} END AS {{ part }},
                {%- endfor %}
                list_transform(found.gradient, lambda g, j: {{ unless_held('g - running.gradient[j]', 'step[j] = 0') }})
                    AS change
            FROM running JOIN evaluations AS found USING (fit)
        ),
        -- The dot products of the newest change in the gradient with its own step, and with the earlier ones.
        measured AS (
            SELECT *, greatest(list_dot_product(step, change), 0) AS span,
                list_transform(duals, lambda dual: list_dot_product(dual, change)) AS shared,
                least(rounds, {{ MAX_KEPT_STEPS }}, greatest(4, {{ MAX_KEPT_NUMBERS }} // len(point))) AS kept
            FROM moved
        ),
        -- A step along which the loss does not curve upward is kept as zeros, which change nothing.
        newest AS (
            SELECT * REPLACE (
                    coalesce(nullif(span, 0) / nullif(
                        list_sum(list_transform(change, lambda y, j: y * y / curvature[j])), 0), scale) AS scale),
                list_transform(step, lambda s: coalesce(s / nullif(span, 0), 0)) AS new_dual
            FROM measured
        ),
        -- Add the step to the memory, and drop the oldest.
        remembered AS (
            SELECT * REPLACE (
                list_append(list_transform(duals, lambda dual, i:
                    list_transform(dual, lambda u, j: u - shared[i] * new_dual[j])), new_dual)[-kept:] AS duals,
                list_append(changes, change)[-kept:] AS changes, list_append(spans, span)[-kept:] AS spans)
            FROM newest
        ),
        -- The next step, by the formula above: `known` is U'g, `rest` is z, and `fixes` is D U'g - Y'z.
        projected AS (
            SELECT *, list_transform(duals, lambda dual: list_dot_product(dual, free_gradient)) AS known
            FROM (
                SELECT *, list_transform(gradient, lambda g, j: {{ unless_held('g', 'g > 0') }}) AS free_gradient
                FROM remembered)
        ),
        scaled AS (
            SELECT *, list_transform(free_gradient, lambda g, j:
                scale * (g - {{ combined('changes', 'known') }}) / curvature[j]) AS rest
            FROM projected
        ),
        corrected AS (
            SELECT *, list_transform(changes, lambda y, i: spans[i] * known[i] - list_dot_product(y, rest)) AS fixes
            FROM scaled
        ),
        directed AS (
            SELECT *, list_transform(list_transform(rest, lambda z, j: -z - {{ combined('duals', 'fixes') }}),
                lambda d, j: {{ unless_held('d', '(d < 0 OR gradient[j] > 0)') }}) AS direction
            FROM corrected
        ),
        -- A step is no longer than the point itself, or than 2. After a failure it is under half the last one.
        bounded AS (
            SELECT *, least(1, CASE WHEN is_better THEN greatest(2, {{ longest('point') }})
                ELSE 0.4 * {{ longest('step') }} END / greatest({{ longest('direction') }}, 1e-300)) AS stride
            FROM directed
        )
        SELECT fit, {{ floors }} max_rounds, rounds,
            is_better AND rounds > 1 AND abs(list_dot_product(gradient, direction)) <= tolerance,
            point, loss, gradient, curvature,
            list_transform(direction, lambda d, j:
                {{ 'greatest(stride * d, floors[j] - point[j])' if has_floors else 'stride * d' }}),
            scale, duals, changes, spans
        FROM bounded)
    )
    SELECT fit, point, loss, rounds, converged FROM descent WHERE converged OR rounds = max_rounds
{% endcall %}
{%- endmacro %}
