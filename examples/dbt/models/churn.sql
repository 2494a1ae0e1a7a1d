FROM bayes_fit('{{ ref("customers") }}', 'churned', exclude := ['id'])
