-- A class starts from ln prior, plus the bias that was learned with the weights.
intercept_parameters AS (
    SELECT segment, statistic, class,
        value + CASE WHEN statistic = 'intercept' THEN COALESCE(bias, 0e0) ELSE 0e0 END AS value
    FROM prior_parameters LEFT JOIN biases USING (class)
)
