FROM bayes_evaluate('{{ ref("churn") }}', '{{ ref("prospects") }}', costs := '{{ ref("retention_costs") }}')
