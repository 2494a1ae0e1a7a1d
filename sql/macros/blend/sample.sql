-- The rows on which a blend learns its weights: `sampled_rows`, and `held_rows`, which are left out of each inner fold.
{% from 'fit/parts.sql' import ENTITY, INNER, INNER_FOLDS %}
{% set MAX_DESIGN_CELLS, MAX_BUNDLES = '6e6', 32 %}
-- About 400 rows for each term, from 10,000 to 40,000, unless there are so many classes or terms that they are slow.
sample_size AS MATERIALIZED (
    SELECT class_count, least(greatest(10000, least(400 * term_count, 40000)),
        greatest(1000, {{ MAX_DESIGN_CELLS }} / (class_count - 1) / (term_count + 10) / greatest(fit_count / 5e0, 1)))
        AS size
    FROM (SELECT 2 + sum(CASE fitted_type WHEN 'number' THEN 3 ELSE 1 END) AS term_count FROM feature_columns),
        (SELECT greatest(count(*), 2) AS class_count FROM classes),
        (SELECT count(DISTINCT fit) AS fit_count FROM training_folds)
),
-- Equal rows are one row, so a table of frequencies gives the same model as its expansion.
-- `lot` is a hash of the row's values, by which it is drawn, and `seen` is how many observations it stands for.
distinct_rows AS MATERIALIZED (
    SELECT lot, class, min(row_id) AS row_id, fsum(w) AS total,
        CASE WHEN any_value(is_survey) THEN count(*) ELSE total END AS seen
    FROM (
        SELECT row_id, class, w, hash(hash({{ hash_at('places') }}, encode(class), part::BIGINT, {{ ENTITY }})) AS lot
        FROM placed_rows, entity_column,
            (SELECT list(source_place ORDER BY feature_id ASC) AS places FROM feature_columns)
    ), weighting
    GROUP BY lot, class
),
-- A rare class is drawn at a higher rate, and `u` weights each drawn row back.
drawn_rows AS MATERIALIZED (
    SELECT row_id, lot, total, seen, total / chance AS u, least(greatest(round(seen), 1), 1e12)::BIGINT AS units
    FROM (
        SELECT *, CASE WHEN row_count <= size THEN 1
            ELSE least(1, size * greatest(class_size / whole, 0.25 / class_count) * total / class_size) END AS chance
        FROM distinct_rows JOIN classes USING (class), sample_size,
            (SELECT count(*) AS row_count FROM distinct_rows), (SELECT sum(class_size) AS whole FROM classes))
    WHERE lot / 2e0 ** 64 <= chance
),
sampled_rows AS MATERIALIZED (
    SELECT row_id, class, texts, numbers, part, lot, total, seen, u, units, {{ ENTITY }} AS entity
    FROM placed_rows JOIN drawn_rows USING (row_id), entity_column
),
-- Each row's share in each inner fold. Single rows are dealt in turn, and an entity is in one fold. The units of a row
-- that was seen several times fall at random: dealt evenly, every fold would repeat the same noise, and confirm it.
-- Very many units are thrown in bundles, whose scatter is narrowed to that of single units.
inner_shares AS MATERIALIZED (
    SELECT row_id, held + 1 AS held, CASE
        WHEN entity IS NOT NULL THEN (entity % {{ INNER_FOLDS }} = held)::DOUBLE
        WHEN units = 1 THEN (turn % {{ INNER_FOLDS }} = held)::DOUBLE
        ELSE (1 - narrowing) / {{ INNER_FOLDS }} + narrowing * list_avg(list_transform(range(bundles),
            lambda bundle: (hash(xor(lot, hash(bundle))) % {{ INNER_FOLDS }} = held)::DOUBLE)) END AS share
    FROM (
        SELECT row_id, lot, entity, units, least(units, {{ MAX_BUNDLES }}) AS bundles,
            sqrt(bundles::DOUBLE / units) AS narrowing,
            row_number() OVER (ORDER BY units ASC, encode(class) ASC, part ASC, lot ASC) AS turn
        FROM sampled_rows
    ), range({{ INNER_FOLDS }}) AS inner_folds(held)
    WHERE share > 0
),
-- All the rows of an entity are held out, also those that were not drawn.
held_rows AS MATERIALIZED (
    SELECT row_id, class, total * share AS w, texts, numbers, part + {{ INNER }} * held AS part
    FROM sampled_rows JOIN inner_shares USING (row_id) WHERE entity IS NULL
    UNION ALL
    SELECT row_id, class, w, texts, numbers, part + {{ INNER }} * (entity % {{ INNER_FOLDS }} + 1)::BIGINT
    FROM (SELECT *, {{ ENTITY }} AS entity FROM placed_rows, (FROM entity_column WHERE entity_place IS NOT NULL))
    WHERE entity IS NOT NULL
),
