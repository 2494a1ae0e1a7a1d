-- From `row_scores` to one row of metrics.
{% include 'evaluate/outcomes.sql' %}
{% include 'evaluate/group_metrics.sql' %}
SELECT "rows", accuracy, log_loss, brier, auc, mean_cost FROM {{ guarded('group_metrics', 'labels_checked') }}
