-- The columns of bayes_evaluate and bayes_cross_validate.
{% set FIGURES = ['rows', 'accuracy', 'log_loss', 'brier', 'auc', 'mean_cost', 'baseline_log_loss', 'ks', 'gini',
    'predicted', 'observed', 'expected_cost', 'mean_saving', 'most_probable_cost', 'single_action_cost', 'single_action',
    'probability_threshold', 'likelihood_ratio_threshold'] %}
{% set WITH_INTERVALS = ['accuracy', 'log_loss', 'auc', 'mean_cost', 'mean_saving'] %}
{% set COLUMNS = FIGURES + [] %}
{% for name in WITH_INTERVALS %}{% set _ = COLUMNS.extend([name ~ '_low', name ~ '_high']) %}{% endfor %}
