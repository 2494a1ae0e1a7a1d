-- From the rows to the parameters of logistic and scorecard: `learned_rows` and `intercepts`.
{% from 'fit/variants.sql' import IS_LIMITED %}
{% set IS_LOGISTIC = exact('kind') ~ " = 'logistic'" %}
{% set OWN_WEIGHTS = 'list_transform(cells, lambda cell: of_class[cell])' %}
-- The design's rows, with their `scores` by each fit of some weights (fit, cell, class_id, weight).
{% macro scored_design(weights) -%}
(
        SELECT *, list_concat(list_resize([0e0], unscored), list_transform(weights, lambda of_class:
            {% call when(IS_LOGISTIC) %} list_dot_product(amounts, {{ OWN_WEIGHTS }}) {% endcall %}
            {% call unless(IS_LOGISTIC) %} list_sum({{ OWN_WEIGHTS }}) {% endcall %})) AS scores
        FROM design, (
            SELECT fit, min(class_id) - 1 AS unscored, list(of_class ORDER BY class_id ASC) AS weights
            FROM (SELECT fit, class_id, list(weight ORDER BY cell ASC) AS of_class FROM {{ weights }} GROUP BY ALL)
            GROUP BY fit))
{%- endmacro %}
{% include 'learn/vocabulary.sql' %}
{% include 'learn/rows.sql' %}
{% call when(IS_LIMITED) %}
{% include 'learn/limits.sql' %}
{% endcall %}
-- Fit 0 is the model, and a fit from 1 leaves out that fold. `slack` lets a fit stop early.
fits AS MATERIALIZED (
    SELECT 0 AS fit, 0e0 AS slack
    UNION ALL SELECT -1, 1e-9 FROM settings WHERE penalty = 0
    {% call when(IS_CALIBRATED) %} UNION ALL SELECT DISTINCT fold, 1e-7 FROM row_folds {% endcall %}
),
{% call when(IS_LOGISTIC) %}
column_edges AS (SELECT place, edges, NULL AS decisive_edges FROM bin_edges JOIN feature_columns USING (feature)),
{% endcall %}
{% call unless(IS_LOGISTIC) %}
{% call scoped('column_edges') %}
{% include 'learn/bins.sql' %}
{% endcall %},
{% endcall %}
{% include 'learn/design.sql' %}
{% call when(IS_LOGISTIC) %}
{% include 'learn/logistic.sql' %}
{% endcall %}
{% call unless(IS_LOGISTIC) %}
{% call when(IS_LIMITED) %}
{% call scoped('cell_runs') %}
{% include 'learn/groups.sql' %}
{% endcall %},
{% endcall %}
{% include 'learn/scorecard.sql' %}
{% endcall %}
{% include 'learn/descent.sql' %}
{% call when(IS_LOGISTIC) %}
{% include 'learn/separation.sql' %}
{% endcall %}
{% include 'learn/table.sql' %}
{% call when(IS_CALIBRATED) %}
{% call check('folds_checked') %}
    SELECT format('Without one of its folds, the target "{}" has fewer than two classes. '
        || 'Use more rows of each class, or leave calibrate out.', any_value(label_name))
    FROM (SELECT DISTINCT fold, class_id FROM design) JOIN fits ON fit > 0 AND fit <> fold, label_column
    GROUP BY fit HAVING count(DISTINCT class_id) < 2;
{% endcall %},
out_of_fold AS (
    SELECT class_id, w, list_transform(scores, lambda score, k: score + shifts[k]) AS scores
    FROM {{ scored_design('fitted_weights') }}, folds_checked,
        (SELECT list(shift ORDER BY class_id ASC) AS shifts FROM prior_shifts)
    WHERE fold = fit
),
{% endcall %}
