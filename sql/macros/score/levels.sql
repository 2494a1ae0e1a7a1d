-- The terms that are looked up in a table: that of a column's levels, bins or words, or of a scorecard's pair.
table_weights AS MATERIALIZED (
    -- The empty word stands for a document's log_absence.
    SELECT segment, feature, coalesce(level, '') AS level, feature2, level2, class, value AS term
    FROM segment_models JOIN feature_columns USING (feature)
    WHERE CASE WHEN type = 'word_presence' THEN statistic IN ('log_odds', 'log_absence', 'weight')
        ELSE statistic IN ('log_probability', 'weight') AND type NOT IN {{ SUMMED_TYPES }} END
    UNION ALL BY NAME
    -- logistic has a coefficient for a bernoulli column, which makes a term for each of its three values.
    SELECT segment, feature, class, unnest(['false', 'true', missing_level]) AS level,
        unnest([-coefficient * origin, coefficient * (1 - origin), missing_weight]) AS term
    FROM (
        SELECT segment, feature, class, coefficient, missing_weight,
            coalesce(max(origin) OVER (PARTITION BY segment, feature), 0) AS origin
        FROM number_statistics)
    JOIN feature_columns USING (feature) WHERE type = 'bernoulli' AND coefficient IS NOT NULL
),
-- A column's table has the column's id, and pairs come after all else. They are numbered in the order in which a
-- row's cells are read: levels and pairs, bins, and then words.
lookup_tables AS MATERIALIZED (
    SELECT one.feature, other.feature AS feature2, one.place, one.type, one.fitted_type,
        one.storage, one.sql_type, one.type IN {{ WORD_TYPES }} AS has_words,
        CASE WHEN other.feature IS NULL THEN one.feature_id
            ELSE (one.feature_id << 32) + other.feature_id END AS table_id,
        one.type = 'binned' AND other.feature IS NULL AS has_bins,
        row_number() OVER (ORDER BY has_words ASC, has_bins ASC, table_id ASC) AS table_number
    FROM (SELECT DISTINCT feature, feature2 FROM table_weights) AS weighted
    JOIN feature_columns AS one USING (feature)
    LEFT JOIN feature_columns AS other ON other.feature = weighted.feature2
),
-- The ways in which cells are read as levels. In a pair, a number's bins are its wider bands.
level_readings AS MATERIALIZED (
    SELECT feature, in_pair, place, storage, level_storage, transform, specials, special_levels, missing_level,
        type = 'binned' AS is_binned, CASE WHEN in_pair THEN band_edges ELSE edges END AS edges,
        type = 'categorical' AND transform IS NULL AND storage = 'text' AND level_storage = 'text' AS is_verbatim,
        row_number() OVER (ORDER BY is_binned ASC, in_pair ASC, feature_id ASC) AS reading_number
    FROM (
        SELECT DISTINCT unnest([feature, feature2]) AS feature, feature2 IS NOT NULL AS in_pair
        FROM lookup_tables WHERE NOT has_words)
    JOIN feature_columns USING (feature)
),
-- A number falls in a slot of the grid of shared/bins.sql. A reading's last slot is for a gap, and those before it for
-- its special values.
grid_readings AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY reading_number ASC) AS position FROM level_readings WHERE is_binned
),
grid AS MATERIALIZED ({{ bin_grid('grid_readings', 'position', spare='1 + coalesce(len(specials), 0)') }}),
grid_slots AS MATERIALIZED (
    SELECT (position - 1) * grid_width + bin AS slot, feature, in_pair,
        CASE WHEN bin <= len(edges) THEN bin::VARCHAR WHEN bin = grid_width - 1 THEN missing_level
            ELSE special_levels[grid_width - 1 - bin] END AS level
    FROM grid_readings, (SELECT grid_width, unnest(range(grid_width)) AS bin FROM grid)
),
-- The key by which a cell of the source names each level or word. An older model may hold words in another form.
level_keys AS MATERIALIZED (
    SELECT feature, level,
        CASE WHEN fitted_type = 'set' THEN level WHEN type IN {{ WORD_TYPES }} THEN {{ one_case('level') }}
            ELSE {{ key_of_level() }} END AS match_key
    FROM (SELECT DISTINCT unnest([feature, feature2]) AS feature, unnest([level, level2]) AS level FROM table_weights)
    JOIN feature_columns USING (feature)
    QUALIFY {{ is_unambiguous('level', 'feature') }}
),
-- The level of text that each loose key stands for, if only one level has that key.
respellings AS (
    SELECT reading_number, {{ loose_key('level') }} AS key, min(match_key) AS respelling
    FROM level_keys JOIN level_readings USING (feature)
    WHERE is_verbatim AND level IS DISTINCT FROM missing_level
    GROUP BY reading_number, key HAVING count(*) = 1
),
-- A line per segment, table and key, with a term per class.
table_lines AS (
    SELECT segment, table_number, list(class_id) AS class_ids, list(term) AS terms,
        CASE WHEN level2 IS NULL THEN match_key ELSE {{ pair_key('match_key', 'match_key2') }} END AS key
    FROM table_weights JOIN classes USING (class) JOIN level_keys USING (feature, level)
    LEFT JOIN (SELECT feature AS feature2, level AS level2, match_key AS match_key2 FROM level_keys)
        USING (feature2, level2)
    JOIN lookup_tables ON lookup_tables.feature = table_weights.feature
        AND lookup_tables.feature2 IS NOT DISTINCT FROM table_weights.feature2
    WHERE key IS NOT NULL GROUP BY segment, table_number, key
),
table_lists AS (
    FROM (
        SELECT bool_or(feature2 IS NOT NULL) AS has_pairs, count(*) FILTER (has_bins) AS bin_table_count,
            count(*) FILTER (NOT has_words) AS level_table_count
        FROM lookup_tables
    ), (
        SELECT coalesce(list({
                place: place, storage: storage, level_storage: level_storage, transform: transform,
                is_verbatim: is_verbatim} ORDER BY reading_number ASC), []) AS readings,
            list(missing_level ORDER BY reading_number ASC) AS missing_levels,
            CASE WHEN bool_and(is_verbatim) THEN list(place ORDER BY reading_number ASC) END AS verbatim_places
        FROM level_readings WHERE NOT is_binned
    ), (
        SELECT list(place ORDER BY reading_number ASC) AS bin_places,
            list(specials ORDER BY reading_number ASC) AS bin_specials,
            bool_and(storage = 'number') AS bins_are_numbers, count(specials) > 0 AS has_specials
        FROM grid_readings
    ), grid, (
        SELECT list(level ORDER BY slot ASC) AS slot_levels FROM grid_slots
    ), (
        SELECT coalesce(list({one: one.reading_number, other: other.reading_number} ORDER BY table_number ASC), [])
            AS level_tables
        FROM lookup_tables AS own
        JOIN level_readings AS one ON one.feature = own.feature AND one.in_pair = (feature2 IS NOT NULL)
        LEFT JOIN level_readings AS other ON other.feature = feature2 AND other.in_pair
        WHERE NOT has_bins
    ), (
        SELECT coalesce(list({
            place: place, storage: storage, sql_type: sql_type, is_set: fitted_type = 'set', counts_once: type <> 'text'
        } ORDER BY table_number ASC), []) AS word_tables
        FROM lookup_tables WHERE has_words)
),
