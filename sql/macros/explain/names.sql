-- `term_names`: what tells which feature each of the scorer's terms belongs to.
term_names AS (
    FROM (SELECT list(table_id ORDER BY table_number ASC) AS table_ids FROM lookup_tables),
        (SELECT list({place: place, transform: transform} ORDER BY feature_id ASC) AS cells FROM feature_columns)
),
