-- All the tables as one hash table, made of lists. A join would lose the order of the rows, and a map is searched from
-- its start. After the tables of terms comes a table of respellings for each reading.
-- Table 0 gives the segment that a level names, and the last table the segment that a loose key names.
table_counts AS MATERIALIZED (
    SELECT count(*) AS term_table_count, count(*) + (SELECT count(*) FROM level_readings) + 2 AS table_count
    FROM lookup_tables
),
lookup_lines AS MATERIALIZED (
    FROM table_lines
    UNION ALL BY NAME
    SELECT 0 AS segment, term_table_count + reading_number AS table_number, key, respelling
    FROM respellings, table_counts
    {%- if segmented is not defined %}
    UNION ALL BY NAME
    SELECT 0 AS segment, 0 AS table_number, match_key AS key, coalesce(segment, 0) AS named_segment FROM segment_keys
    WHERE match_key IS NOT NULL
    UNION ALL BY NAME
    SELECT 0 AS segment, table_count - 1 AS table_number, {{ loose_key('match_key') }} AS key,
        min(segment) AS named_segment
    FROM segment_keys, table_counts WHERE match_key IS NOT NULL GROUP BY table_count, key HAVING count(*) = 1
    {%- endif %}
),
-- The number of buckets is a power of two. It leaves few collisions, and is at least the number of tables in all
-- the segments, which bucket_of relies on.
lookup_size AS MATERIALIZED (
    SELECT table_counts.*,
        pow(2, ceil(log2(greatest(size + least(7 * size, 1e5), table_count * segment_count))))::UBIGINT - 1::UBIGINT
            AS bucket_mask
    FROM (SELECT count(*) AS size FROM lookup_lines), table_counts,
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
        -- A bin needs no hashing: its entry is listed by segment and slot.
        SELECT list(entry ORDER BY segment ASC, slot ASC) AS slot_entries
        FROM (
            SELECT segment, slot, table_number, level AS key
            FROM segment_numbers, grid_slots JOIN lookup_tables USING (feature) WHERE has_bins AND NOT in_pair
        ) LEFT JOIN lookup_entries USING (segment, table_number, key)
    ), (
        SELECT list(encode(key) ORDER BY entry ASC) AS entry_keys,
            list(respelling ORDER BY entry ASC) AS respellings,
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
