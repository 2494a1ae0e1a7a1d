-- `identifiers`: the columns that are named like one, as customer_id is, and have 100 distinct values or more.
identifier_cells AS MATERIALIZED (
    SELECT row_id, place, hash(text, number) AS code
    FROM {{ cells('counted_rows', 'other_columns', "name_words[-1] IN ('id', 'key', 'uuid') AND NOT is_nested") }}
    WHERE coalesce(NOT isnan(number), text IS NOT NULL)
),
identifiers AS MATERIALIZED (
    SELECT place, count(DISTINCT code) AS variety, variety < count(*) AS repeats FROM identifier_cells
    GROUP BY place HAVING variety >= 100
),
