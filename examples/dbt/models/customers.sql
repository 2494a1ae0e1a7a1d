FROM read_csv('../data/customers.csv', types = {churned: 'VARCHAR'})
