-- `fold_models`: for each fold that is scored, the model of the other folds, or going forward of the earlier ones.
{% from 'fit/parts.sql' import FOLD with context %}
{% from 'fit/variants.sql' import HAS_SEGMENTS, IS_BLEND with context %}
{% set has_folds = true %}
{% set is_forward = is_forward | default('false') %}
training_folds AS MATERIALIZED (
    SELECT fit, fold FROM (SELECT DISTINCT fold AS fit FROM row_folds), (SELECT DISTINCT fold FROM row_folds)
    WHERE CASE WHEN {{ is_forward }} THEN fold < fit - {{ gap | default(0) }} ELSE fold <> fit END
),
{% include 'fit/count.sql' %}
{% call check('training_checked', after='values_checked') %}
    SELECT 'There are too few periods for this gap, or too few entities for folds, so no fold can be scored. '
        || 'Use more rows, or a smaller gap.'
    WHERE NOT EXISTS (FROM training_folds);

    SELECT format(CASE WHEN {{ is_forward }}
        THEN 'In the first period, the target "{}" has fewer than two classes. Join it to the next, or leave it out.'
        ELSE 'Without one of its folds, the target "{}" has fewer than two classes. '
            || 'Use more rows of each class, or other folds.' END, any_value(label_name))
    FROM training_folds JOIN part_totals ON fold = part // {{ FOLD }}, label_column
    GROUP BY fit HAVING count(DISTINCT class) < 2;
{% endcall %},
{% include 'fit/estimate.sql' %}
{% call when(IS_BLEND) %}
{% include 'blend/learn.sql' %}
{% endcall %}
{% include 'blend/weigh.sql' %}
-- What the models share. A blend's scorer tells the level of a gap from the levels that were counted.
spec_rows AS (
    FROM request_rows
    {% call when(HAS_SEGMENTS) %} ANTI JOIN label_column ON feature = by_name {% endcall %}
    UNION ALL BY NAME FROM edge_rows
    UNION ALL BY NAME SELECT 'temperature' AS statistic, 1 AS value
    {% call when(IS_BLEND) %}
    UNION ALL BY NAME FROM scale_rows
    UNION ALL BY NAME SELECT DISTINCT 'count' AS statistic, feature, level, 1 AS value FROM estimates
    WHERE statistic = 'weight' AND contains(level, '(missing)')
    {% endcall %}
),
fold_models AS MATERIALIZED (
    SELECT segment, {% for name in KEY_COLUMNS + ['text'] %}{{ exact(name) }} AS {{ name }}, {% endfor %}value
    FROM training_checked, (
        SELECT *, NULL AS level2 FROM weighted_estimates
        UNION ALL BY NAME FROM (SELECT {{ FOLD }} * min(fit) AS segment FROM training_folds), spec_rows)
    WHERE value IS NOT NULL OR text IS NOT NULL
),
