-- The end of bayes_cross_validate: from `row_scores` to one row of metrics. Given priors are the base rates too.
{% from 'evaluate/names.sql' import COLUMNS %}
base_rates AS MATERIALIZED (
    SELECT DISTINCT class_id AS class, value AS rate FROM parameters JOIN classes USING (class)
    WHERE statistic = 'given_prior'
),
class_priors AS MATERIALIZED (
    SELECT class_id AS class, coalesce(rate, share / sum(share) OVER ()) AS prior
    FROM (
        SELECT class, CASE WHEN (SELECT priors::VARCHAR FROM arguments) = 'uniform' THEN 1 ELSE sum(w) END AS share
        FROM placed_labels GROUP BY class
    ) JOIN classes USING (class) LEFT JOIN base_rates ON base_rates.class = class_id
),
{% include 'evaluate/figures.sql' %}
SELECT "{{ COLUMNS | join('", "') }}" FROM {{ guarded('group_metrics', 'labels_checked') }}
