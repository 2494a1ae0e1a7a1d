-- Invert each of the `matrices`, held as a list per row.
{% set REDUNDANT = '1e-10' %}
matrix_rows AS MATERIALIZED (
    SELECT segment, owner, feature, list(value ORDER BY feature2 ASC) AS entries,
        dense_rank() OVER (ORDER BY segment ASC, encode(owner) ASC) AS matrix,
        row_number() OVER (PARTITION BY segment, owner ORDER BY feature ASC) AS i
    FROM matrices GROUP BY segment, owner, feature
),
-- The sweep operator, a column per step, leaves minus the inverse. A column's `residual` is the share of its
-- variance that the columns before it do not explain. A column with none is zeroed and not swept.
swept_rows AS MATERIALIZED (
    WITH RECURSIVE swept(matrix, i, entries, residual, k) AS (
        SELECT matrix, i, entries, 0::DOUBLE, 1::BIGINT FROM matrix_rows
        UNION ALL
        SELECT matrix, i,
            list_transform(entries, lambda entry, j: CASE
                WHEN lead IS NULL THEN CASE WHEN k IN (i, j) THEN 0 ELSE entry END
                WHEN i = k AND j = k THEN -1 / lead
                WHEN k IN (i, j) THEN entry / lead
                ELSE entry - entries[k] * lead_row[j] / lead END),
            CASE WHEN i = k THEN coalesce(lead, 0) ELSE residual END, k + 1
        FROM swept JOIN (
            SELECT matrix, entries AS lead_row, CASE WHEN entries[k] > {{ REDUNDANT }} THEN entries[k] END AS lead
            FROM swept WHERE i = k) USING (matrix)
    )
    SELECT segment, owner, feature, matrix, swept.entries, residual
    FROM swept JOIN matrix_rows USING (matrix, i) WHERE k > len(swept.entries)
),
inverses AS (
    SELECT segment, owner, one.feature, other.feature AS feature2, -entry AS value
    FROM (SELECT matrix, feature, unnest(entries) AS entry, generate_subscripts(entries, 1) AS i FROM swept_rows) AS one
    JOIN matrix_rows AS other USING (matrix, i)
),
