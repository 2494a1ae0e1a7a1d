-- The matrices to invert, by a sweep per column.
unswept AS (
    SELECT segment, owner, feature, feature2, value, 0e0 AS residual FROM matrices
)
