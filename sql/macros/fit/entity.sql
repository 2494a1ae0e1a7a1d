-- `entity_column`: one row, with the column whose equal values stay in one fold, or NULLs. Unless `entity` names it,
-- it is the repeating identifier with the most values, or else another that is constant within that one.
repeating_identifiers AS MATERIALIZED (
    SELECT place, row_number() OVER (ORDER BY variety DESC, place ASC) AS rank
    FROM identifiers, arguments
    WHERE repeats AND entity IS NULL AND place NOT IN (SELECT source_place FROM feature_columns)
),
ranked_cells AS NOT MATERIALIZED (FROM identifier_cells JOIN repeating_identifiers USING (place)),
enclosing_identifiers AS (
    SELECT other.place, other.rank
    FROM ranked_cells AS finest JOIN ranked_cells AS other USING (row_id) WHERE finest.rank = 1 AND other.rank > 1
    GROUP BY ALL HAVING count(DISTINCT finest.code) = count(DISTINCT (finest.code, other.code))
),
entity_column AS MATERIALIZED (
    SELECT entity_place, names[entity_place] AS entity_name
    FROM source_header, (
        SELECT coalesce(
            (SELECT any_value(place) FROM mentions WHERE argument = 'entity'),
            (SELECT arg_min(place, rank) FROM enclosing_identifiers),
            (SELECT arg_min(place, rank) FROM repeating_identifiers)) AS entity_place)
),
