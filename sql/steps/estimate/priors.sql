-- The rows of each class.
classes AS (
    SELECT segment, class, value AS n FROM counts WHERE statistic = 'count' AND feature IS NULL
),
-- P(class) is its share of the rows, unless the priors are uniform or given.
priors AS (
    SELECT segment, class, weight / SUM(weight) OVER (PARTITION BY segment) AS prior
    FROM (
        SELECT segment, classes.class,
            CASE options.priors WHEN 'learned' THEN n WHEN 'uniform' THEN 1e0 ELSE prior END AS weight
        FROM classes CROSS JOIN options LEFT JOIN given_priors ON given_priors.class = classes.class
    ) AS weights
),
-- Here and in the other files, -1e200 stands for ln 0, so that sums stay finite.
prior_parameters AS (
    SELECT segment, 'prior' AS statistic, class, prior AS value FROM priors
    UNION ALL
    SELECT segment, 'intercept', class, CASE WHEN prior > 0 THEN LN(prior) ELSE -1e200 END FROM priors
)
