-- Fails the build when a refit ranks the holdout poorly.
FROM {{ ref("churn_metrics") }} WHERE auc < 0.75
