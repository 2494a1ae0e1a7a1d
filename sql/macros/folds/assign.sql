-- `row_folds`: each labelled row's fold, from 1. The rows of each class are shuffled and dealt out in turn, so the
-- folds are stratified. The rows of one entity are dealt out together.
row_folds AS MATERIALIZED (
    SELECT row_id, (dense_rank() OVER (ORDER BY stratum ASC, lot ASC) - 1) % {{ fold_count | default(5) }} + 1 AS fold
    FROM (
        SELECT row_id, hash(hash(coalesce(entity, draw), {{ seed | default(0) }})) AS lot,
            CASE WHEN entity IS NULL THEN encode(class)
                ELSE max(encode(class)) OVER (PARTITION BY entity) END AS stratum
        FROM row_draws)
),
