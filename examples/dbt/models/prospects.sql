FROM read_csv('../data/prospects.csv', types = {churned: 'VARCHAR'})
