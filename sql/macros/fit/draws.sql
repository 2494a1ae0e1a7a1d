-- `row_draws`: a random number from 0 to 1 for each counted row, by which samples are drawn. It follows from the row's
-- values, so the order of the rows changes no sample. Equal rows are numbered, so that each has a draw of its own.
row_draws AS MATERIALIZED (
    SELECT row_id, hash(hash(lot, row_number() OVER (PARTITION BY lot ORDER BY row_id ASC))) / 2e0 ** 64 AS draw
    FROM (
        SELECT row_id, hash({{ hash_at('places') }}, encode(class), w) AS lot
        FROM counted_rows, (SELECT list(source_place ORDER BY feature_id ASC) AS places FROM feature_columns))
),
