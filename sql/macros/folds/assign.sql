-- `row_folds`: each labelled row's fold, from 1. The rows of each class are shuffled by their values and dealt out
-- in turn, so the folds are stratified, and neither the order of the rows nor a column that is left out matters.
-- The rows of one entity are dealt out together.
{% from 'fit/fragments.sql' import ENTITY %}
row_folds AS MATERIALIZED (
    SELECT row_id, (dense_rank() OVER (ORDER BY stratum ASC, lot ASC, lone_row ASC) - 1) % {{ fold_count | default(5) }} + 1
        AS fold
    FROM (
        SELECT row_id, CASE WHEN entity IS NULL THEN (w, row_id) END AS lone_row,
            max(encode(class)) OVER (PARTITION BY coalesce(entity, row_id::UBIGINT)) AS stratum,
            hash(hash(coalesce(entity, lot), {{ seed | default(0) }})) AS lot
        FROM (
            SELECT row_id, class, w, {{ ENTITY }} AS entity, {{ hash_at('places') }} AS lot
            FROM counted_rows, entity_column,
                (SELECT list(source_place ORDER BY feature_id ASC) AS places FROM feature_columns)))
),
