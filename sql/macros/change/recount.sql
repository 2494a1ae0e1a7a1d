-- From `parts`, `part_counts` and `part_histograms` to `counted` and `estimated`.
-- The macro gives `parts_checked`, and a `factor` below zero if it forgets.
{% from 'fit/model_rows.sql' import counted_step, estimated_step with context %}
{% set FORGET_LESS = "' than the model has learned. Give bayes_forget only rows that were fitted or added.'" %}
{% call scoped('model_counts') %}
    {% include 'fit/givens.sql' %}
    {% include 'estimate/combine.sql' %},
    {% if factor < 0 %}
    {% include 'estimate/priors.sql' %},
    {% include 'estimate/variances.sql' %},
    {% include 'estimate/forget.sql' %},
    {% endif %}
    {% call check('counts_checked', after='parts_checked') %}
        {% if factor < 0 %}
        SELECT concat('Cannot forget these rows: they hold more of ',
            CASE WHEN fault.feature IS NULL THEN 'the rows' ELSE coalesce('"' || level || '"', cause) END,
            ' in the column "' || named.feature || '"', ' for the class "', class, '"',
            ' in the segment "' || segment_names[segment] || '"', {{ FORGET_LESS }})
        FROM overdrawn AS fault LEFT JOIN feature_columns AS named ON feature_id = fault.feature, segment_list
        QUALIFY rank() OVER (ORDER BY segment ASC, priority ASC) = 1;

        -- The rows that have no segment are a count too, though it is not stored.
        SELECT concat('Cannot forget these rows: they hold more of missing values in the column "', any_value(by_name),
            '" for the class "', class, '"', {{ FORGET_LESS }})
        FROM classes, stored_label
        GROUP BY class HAVING sum(n * sign(segment)) > sum(n * (1 - sign(segment))) * (1 + 1e-6);
        {% endif %}

        SELECT format('The target "{}" would have {}, and a model needs rows of at least two. Forget fewer rows.',
            label_name, coalesce('only the class "' || class || '"', 'no class'))
        FROM stored_label, (
            SELECT min(class) AS class FROM counts
            WHERE segment = 0 AND statistic = 'count' AND feature IS NULL HAVING count(*) < 2);

        SELECT format('Column "{}" holds numbers too large to square. Rescale it.', named.feature)
        FROM counts JOIN feature_columns AS named ON feature_id = counts.feature WHERE NOT isfinite(value);
    {% endcall %}
    SELECT segment AS part, statistic, feature, {{ exact('level') }} AS level, feature2, class, value
    FROM counts, counts_checked
{% endcall %},
{% include 'estimate/histograms.sql' %},
{{ counted_step('model_counts', 'histograms') }},
{% include 'fit/estimate.sql' %}
{% include 'blend/weigh.sql' %}
{{ estimated_step() }},
