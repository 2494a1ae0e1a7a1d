-- `row_folds`: each labelled row's fold, from 1. The rows of each class are shuffled by their values and dealt out
-- in turn, so the folds are stratified, and neither the order of the rows nor a column that is left out matters.
row_folds AS MATERIALIZED (
    SELECT row_id, (row_number() OVER (ORDER BY encode(class) ASC, lot ASC, w ASC, row_id ASC) - 1)
        % {{ fold_count | default(5) }} + 1 AS fold
    FROM (
        SELECT row_id, class, w,
            hash(hash({{ hash_at('places') }}, {{ seed | default(0) }})) AS lot
        FROM labelled_rows, (SELECT list(source_place ORDER BY feature_id ASC) AS places FROM feature_columns))
),
