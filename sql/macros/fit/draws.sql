-- `row_draws`: a random 64-bit number for each counted row, by which samples and folds are drawn. It follows from the
-- row's features, so neither the order of the rows nor a column that is left out matters.
-- Equal rows are numbered, so that each has a draw of its own.
{% from 'fit/parts.sql' import ENTITY %}
{% from 'fit/variants.sql' import HAS_SEGMENTS %}
row_draws AS MATERIALIZED (
    SELECT row_id, class, entity, hash(hash(lot, row_number() OVER (PARTITION BY lot ORDER BY row_id ASC))) AS draw
    FROM (
        SELECT row_id, class, {{ ENTITY }} AS entity,
            hash({{ hash_at('places') }}, encode(class), w
                {% call when(HAS_SEGMENTS) %}, encode(segment_text){% endcall %}) AS lot
        FROM counted_rows, entity_column,
            (SELECT list(source_place ORDER BY feature_id ASC) AS places FROM feature_columns))
),
