-- logistic: a term per cell, and the penalty ½ l2 Σθ².
recipe AS MATERIALIZED (
    SELECT 0 AS easing, 1000 AS max_rounds, 0 AS relative_tolerance, 1e-13 / row_count AS tolerance
    FROM training_size
),
-- The levels of a column cover all its rows, so their weights sum to zero at the optimum. `family` says so.
term_cells AS (
    SELECT (place, 0, cell) AS name, cell, 1e0 AS amount, penalty AS strength, 0 AS tails, 0 AS direction,
        CASE WHEN form IN ('levels', 'bins') AND share > 0 AND sum(share) OVER (PARTITION BY place) > 1 - 1e-9
            THEN place END AS family
    FROM design_cells LEFT JOIN cell_means USING (cell), settings
),
