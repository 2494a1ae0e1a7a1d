-- From `outcomes` to `group_metrics`: a row per group, as scikit-learn defines them.
{% macro clipped_loss(chance) -%}
-ln(least(greatest(coalesce({{ chance }}, 0), {{ EPSILON }}), 1 - {{ EPSILON }}))
{%- endmacro %}
{% include 'evaluate/auc.sql' %}
group_means AS (
    SELECT group_key, fsum(w) AS "rows",
        weighted_avg(coalesce(best_id = actual_id, false)::DOUBLE, w) AS accuracy,
        weighted_avg({{ clipped_loss('chance') }}, w) AS log_loss,
        weighted_avg(squared_error / CASE WHEN len(class_names) = 2 THEN 2 ELSE 1 END, w) AS brier,
        {%- if has_options is defined %}
        weighted_avg({{ clipped_loss('priors[actual_id]') }}, w) AS baseline_log_loss,
        weighted_avg(coalesce(list_position({{ likeliest_first() }}, actual_id) <= top_count, false)::DOUBLE, w)
            AS top_accuracy,
        weighted_avg(CASE WHEN len(class_names) = 2 THEN coalesce(chances[positive_id], 0) END, w) AS predicted,
        weighted_avg(CASE WHEN len(class_names) = 2 THEN (actual_id IS NOT DISTINCT FROM positive_id)::DOUBLE END, w)
            AS observed,
        {%- endif %}
        weighted_avg(real_cost, w) AS mean_cost
    FROM (
        SELECT *, coalesce(chances[actual_id], 0) AS chance,
            pow(1 - chance, 2) + coalesce(list_sum(list_transform(chances,
                lambda p, k: CASE WHEN k = actual_id THEN 0 ELSE p * p END)), 0) AS squared_error
        FROM outcomes, settings{{ ', request' if has_options is defined }})
    GROUP BY group_key
),
group_metrics AS (
    FROM group_means JOIN (
        SELECT group_key, avg(area) AS auc, CASE WHEN count(*) = 1 THEN max(distance) END AS ks,
            CASE WHEN count(*) = 1 THEN 2 * auc - 1 END AS gini
        FROM class_areas GROUP BY group_key
    ) USING (group_key)
)
