-- Beside each entry of a matrix: the pivot, and the entries in line with it.
pivoted AS (
    SELECT segment, owner, feature, feature2, value, residual,
        MAX(CASE WHEN feature = :pivot AND feature2 = :pivot THEN value END) OVER (PARTITION BY segment, owner) AS pivot_value,
        MAX(CASE WHEN feature2 = :pivot THEN value END) OVER (PARTITION BY segment, owner, feature) AS in_row,
        MAX(CASE WHEN feature = :pivot THEN value END) OVER (PARTITION BY segment, owner, feature2) AS in_column
    FROM matrix
),
-- The sweep operator. A column that those before it explain is zeroed instead.
swept AS (
    SELECT segment, owner, feature, feature2,
        CASE WHEN pivot_value <= 1e-10 THEN CASE WHEN feature = :pivot OR feature2 = :pivot THEN 0 ELSE value END
             WHEN feature = :pivot AND feature2 = :pivot THEN -1 / pivot_value
             WHEN feature = :pivot OR feature2 = :pivot THEN value / pivot_value
             ELSE value - in_row * in_column / pivot_value END AS value,
        CASE WHEN feature = :pivot AND pivot_value > 1e-10 THEN pivot_value ELSE residual END AS residual
    FROM pivoted
)
