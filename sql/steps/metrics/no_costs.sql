-- Without costs, these are all the sums.
lot_sums AS (SELECT group_key, metric, actual, lot, n, total FROM quality_sums),
-- And these are all the other figures.
other_figures AS (SELECT group_key, metric, item, value FROM quality_figures)
