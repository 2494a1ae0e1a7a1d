-- All the tables as one hash table, made of lists. A join would lose the order of the rows, and a map is searched from
-- its start. Table 0 gives the segment that a level names.
lookup_lines AS MATERIALIZED (
    FROM table_lines
    {%- if segmented is not defined %}
    UNION ALL BY NAME
    SELECT 0 AS segment, 0 AS table_number, match_key AS key, segment AS named_segment FROM segment_keys
    WHERE match_key IS NOT NULL
    {%- endif %}
),
-- There is a power of two of buckets: enough that few are shared, and at least one for each table of each segment.
lookup_size AS MATERIALIZED (
    SELECT table_count,
        pow(2, ceil(log2(greatest(size + least(7 * size, 1e5), table_count * segment_count))))::UBIGINT - 1::UBIGINT
            AS bucket_mask
    FROM (SELECT count(*) AS size FROM lookup_lines), (SELECT count(*) + 1 AS table_count FROM lookup_tables),
        (SELECT count(*) AS segment_count FROM segment_numbers)
),
lookup_entries AS MATERIALIZED (
    SELECT * EXCLUDE (class_ids, terms), row_number() OVER (ORDER BY bucket ASC, encode(key) ASC) AS entry,
        list_transform(range(1, class_count + 1), lambda k: coalesce(terms[list_position(class_ids, k)], 0)) AS terms
    FROM (SELECT *, {{ bucket_of('encode(key)', 'segment', 'table_number') }} AS bucket FROM lookup_lines, lookup_size),
        (SELECT count(*) AS class_count FROM classes)
),
lookup_lists AS (
    FROM lookup_size, (
        SELECT list(encode(key) ORDER BY entry ASC) AS entry_keys,
            {%- if segmented is not defined %}
            list(named_segment ORDER BY entry ASC) AS named_segments,
            {%- endif %}
            flatten(list(terms ORDER BY entry ASC)) AS entry_weights
        FROM lookup_entries
    ), (
        SELECT list({opening: opening, closing: closing} ORDER BY bucket ASC) AS buckets
        FROM (SELECT unnest(range(1, bucket_mask::BIGINT + 2)) AS bucket FROM lookup_size)
        LEFT JOIN (SELECT bucket, min(entry) AS opening, max(entry) AS closing FROM lookup_entries GROUP BY bucket)
            USING (bucket))
),
