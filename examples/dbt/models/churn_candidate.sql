FROM bayes_fit('{{ ref("customers") }}', 'churned', positive := 'yes', exclude := ['id'])
