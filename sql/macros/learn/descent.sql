-- Softmax regression on the design. A `term` has a coefficient per class, and adds it to some cells' weights.
--
-- With L the log loss and L0 that of the classes' shares, it minimises
--     L0 (L / L0)^(1 - easing) / (1 - easing) + Σ strength θ² / (1 + sqrt(1 + tails strength θ²)).
-- Where `easing` and `tails` are zero, that is L + ½ Σ strength θ².
-- A term with a `direction` must have that sign. On the other side it meets a stiff wall, and at the end it is zero.
{% from 'learn/optimiser.sql' import minimise, with_softmax %}
-- Coefficients and weights are added in this unit, which keeps sums of up to 16,384 exact.
{% set LARGE = 1024 %}
-- The wall's curvature per row. It is well above the log loss's own, which is at most 1/16 for such a term.
{% set WALL = 2 %}
-- Term 1 is the intercept.
numbered_terms AS MATERIALIZED (SELECT *, 1 + dense_rank() OVER (ORDER BY name ASC) AS term FROM term_cells),
terms AS MATERIALIZED (
    SELECT term, any_value(strength) AS strength, any_value(family) AS family, any_value(tails) AS tails,
        any_value(direction) AS direction, coalesce(sum({{ addable('amount * mean') }}), 0) AS mean
    FROM numbered_terms LEFT JOIN cell_means USING (cell) GROUP BY term
    UNION ALL SELECT 1, 0, NULL, 0, 0, NULL
),
-- Centre each term, by subtracting its mean through the intercept's cell. The descent then needs far fewer steps.
-- `bend` is what a cell's curvature adds to its term's.
basis AS MATERIALIZED (
    SELECT term, cell, amount, amount * (amount - 2 * mean) AS bend FROM numbered_terms JOIN terms USING (term)
    UNION ALL SELECT term, 1, coalesce(-mean, 1), coalesce(mean * mean, 1) FROM terms
),
class_shares AS MATERIALIZED (SELECT class_id, greatest(share, 1e-15) AS share FROM cell_counts WHERE cell = 1),
-- Of two classes only the second has coefficients, and the first scores zero.
problem AS MATERIALIZED (
    SELECT recipe.*, effective_rows, (class_count = 2)::INTEGER AS unscored,
        (SELECT -sum(share * ln(share) ORDER BY class_id ASC) FROM class_shares) AS prior_loss
    FROM recipe, training_size
),
-- Each coefficient's place in a point of the descent, and its first value.
slots AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY term ASC, class_id ASC) AS slot, term, class_id, strength, family, tails,
        direction, CASE WHEN term > 1 THEN 0 WHEN unscored = 1 THEN ln(share) - ln(greatest(1 - share, 1e-15))
            ELSE ln(share) END AS start
    FROM terms, class_shares, problem WHERE class_id > unscored
),
-- The first step is divided by the number of columns, since each column alone would explain the same loss.
starts AS (
    SELECT fit, point, max_rounds, 1e0 / (SELECT count(*) FROM feature_columns) AS scale
    FROM fits, problem, (SELECT list(start ORDER BY slot ASC) AS point FROM slots)
),
{% macro mean_over(window) -%}
sum({{ addable('theta', LARGE) }}) OVER {{ window }} / count(*) OVER {{ window }}
{%- endmacro %}
-- Points as rows of (fit, term, class_id, theta).
{% macro coefficients_of(points, point) -%}
WITH given AS (
        FROM (SELECT fit, unnest({{ point }}) AS theta, generate_subscripts({{ point }}, 1) AS slot FROM {{ points }})
        JOIN slots USING (slot))
    {% call unless(IS_LOGISTIC) %} FROM given {% endcall %}
    -- Adding the same to all classes, or to all of a family, changes only the penalty, which is least when their
    -- mean is zero. A descent would be slow to find that, so the means are taken out.
    {% call when(IS_LOGISTIC) %}
    SELECT * REPLACE (theta - CASE WHEN family IS NULL THEN 0 ELSE {{ mean_over('relatives') }} END AS theta)
    FROM (
        SELECT * REPLACE (theta - CASE WHEN count(*) OVER rivals = 1 THEN 0 ELSE {{ mean_over('rivals') }} END AS theta)
        FROM given WINDOW rivals AS (PARTITION BY fit, term))
    WINDOW relatives AS (PARTITION BY fit, family, class_id)
    {% endcall %}
{%- endmacro %}
-- Coefficients as rows of (fit, cell, class_id, weight).
{% macro weights_of(coefficients) -%}
SELECT fit, cell, class_id, sum({{ addable('amount * theta', LARGE) }}) AS weight
    FROM {{ coefficients }} JOIN basis USING (term) GROUP BY ALL
{%- endmacro %}
{% call minimise('optima', 'starts') %}
trial_coefficients AS MATERIALIZED ({{ coefficients_of('trials', 'trial') }}),
trial_weights AS ({{ weights_of('trial_coefficients') }}),
-- A line per row and scored class, with the derivatives of the row's loss by that score.
residuals AS (
    SELECT fit, cells, amounts, scored_id AS class_id, {{ addable('say * loss') }} AS loss,
        {{ addable('say * (p - (scored_id = class_id)::DOUBLE)') }} AS slope,
        {{ addable('say * p * (1 - p)') }} AS curvature
    FROM (
        SELECT *, unnest(probabilities[unscored + 1:]) AS p, unnest(range(unscored + 1, len(scores) + 1)) AS scored_id,
            CASE WHEN fold = fit THEN 0 ELSE share END AS say
        FROM {{ with_softmax(scored_design('trial_weights')) }})
),
-- The derivatives by each cell's weight, and then by each term's coefficient.
cell_sums AS MATERIALIZED (
    SELECT fit, cell, class_id, sum(loss) AS loss,
    {% call when(IS_LOGISTIC) %}
        sum({{ addable('slope * amount') }}) AS slope, sum({{ addable('curvature * amount * amount') }}) AS curvature
    FROM (SELECT *, unnest(cells) AS cell, unnest(amounts) AS amount FROM residuals)
    {% endcall %}
    {% call unless(IS_LOGISTIC) %}
        sum(slope) AS slope, sum(curvature) AS curvature
    FROM (SELECT *, unnest(cells) AS cell FROM residuals)
    {% endcall %}
    GROUP BY ALL
),
term_sums AS (
    SELECT fit, term, class_id, sum({{ addable('amount * slope') }}) AS slope,
        sum({{ addable('bend * curvature') }}) AS curvature
    FROM cell_sums JOIN basis USING (cell) GROUP BY ALL
),
-- Every row is in cell 1. A millionth is added so that the easing stays finite where the classes are separable.
eased_losses AS (
    SELECT fit, loss + 1e-6 * prior_loss AS log_loss, pow(log_loss / prior_loss, -easing) AS emphasis, problem.*
    FROM cell_sums, problem WHERE cell = 1 AND class_id = 2
),
-- A relative tolerance is a share of the loss that is left, or of what has been gained if that is less.
evaluations AS (
    SELECT fit,
        any_value(emphasis * log_loss / (1 - easing))
            + sum({{ addable('stiffness * theta * theta * softening / (1 + softening)') }}) AS loss,
        list(emphasis * slope + stiffness * theta ORDER BY slot ASC) AS gradient,
        list(emphasis * greatest(curvature, 1e-14) + stiffness ORDER BY slot ASC) AS curvature,
        any_value(tolerance + slack + relative_tolerance * least(emphasis * log_loss, 2 * abs(prior_loss - log_loss)))
            AS tolerance
    FROM (
        SELECT *, CASE WHEN direction * theta < 0 THEN 1 ELSE sqrt(1 + tails * strength * theta * theta) END
                AS softening,
            strength / softening / effective_rows + CASE WHEN direction * theta < 0 THEN {{ WALL }} ELSE 0 END
                AS stiffness
        FROM trial_coefficients JOIN term_sums USING (fit, term, class_id) JOIN eased_losses USING (fit)
        JOIN fits USING (fit))
    GROUP BY fit
)
{% endcall %},
fitted_coefficients AS ({{ coefficients_of('optima', 'point') }}),
fitted_weights AS MATERIALIZED ({{ weights_of('(FROM fitted_coefficients WHERE direction * theta >= 0)') }}),
-- With no penalty, only the differences between a column's weights are determined. They are centred on their mean,
-- so that an unseen level, which adds 0, counts as an average one.
column_means AS MATERIALIZED (
    SELECT fit, place, class_id, sum(share * weight ORDER BY cell ASC) AS column_mean
    FROM fitted_weights JOIN design_cells USING (cell) JOIN cell_means USING (cell), settings
    WHERE penalty = 0 AND form IN ('levels', 'bins') GROUP BY ALL
),
