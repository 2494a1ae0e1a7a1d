{{ config(materialized='view') }}

FROM bayes_predict(
    '{{ ref("churn") }}',
    '{{ ref("prospects") }}',
    costs := '{{ ref("retention_costs") }}',
    keep := ['id', 'monthly_fee']
)
