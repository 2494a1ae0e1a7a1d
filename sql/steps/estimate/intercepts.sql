-- A class starts from ln prior. A calibration scales that by its temperature, and it or a blend adds a learned bias.
intercept_parameters AS (
    SELECT segment, statistic, class,
        CASE WHEN statistic = 'intercept' THEN COALESCE(temperature, 1e0) * value + COALESCE(bias, 0e0) ELSE value END AS value
    FROM prior_parameters LEFT JOIN biases USING (class)
)
