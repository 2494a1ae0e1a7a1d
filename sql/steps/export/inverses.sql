-- The share of each column's variance that the columns before it leave.
pivots AS (
    SELECT segment, owner, feature, residual FROM matrix WHERE feature = feature2
),
-- The sweeps leave minus the inverse.
inverses AS (
    SELECT segment, owner, feature, feature2, -value AS value FROM matrix
)
