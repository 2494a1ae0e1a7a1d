-- A scorecard's tables, of one column or of a pair: a line per bin and class, with its weight and its training rows.
class_sizes AS MATERIALIZED (
    SELECT class, value AS class_size FROM parameters WHERE statistic = 'count' AND feature IS NULL
),
card_features AS MATERIALIZED (
    SELECT feature, max(value) FILTER (statistic = 'type') AS feature_id,
        max(text) FILTER (statistic = 'type') AS type,
        coalesce(list(value ORDER BY value ASC) FILTER (statistic = 'edge'), []) AS edges,
        coalesce(list(value ORDER BY value ASC) FILTER (statistic = 'band_edge'), []) AS band_edges,
        {{ missing_level('level', "statistic = 'count'") }} AS missing_level
    FROM parameters, settings
    WHERE model_kind = 'scorecard' AND statistic IN ('type', 'edge', 'band_edge', 'count') AND feature IS NOT NULL
    GROUP BY feature
),
-- Bins and pairs store their rows. Those of levels and words were counted, and the rest of a class are missing.
stored_bin_rows AS MATERIALIZED (
    SELECT feature, level, feature2, level2, class, value AS n FROM parameters WHERE statistic = 'bin_rows'
),
counted_bin_rows AS MATERIALIZED (
    SELECT feature, level, class, value AS n FROM parameters JOIN card_features USING (feature)
    WHERE level IS NOT NULL AND statistic = CASE WHEN type IN {{ WORD_TYPES }} THEN 'rows_with' ELSE 'count' END
),
bin_rows AS (
    FROM stored_bin_rows
    UNION ALL BY NAME
    FROM (
        FROM counted_bin_rows
        UNION ALL
        SELECT feature, missing_level, class, greatest(round(class_size - coalesce(sum(n), 0), 9), 0)
        FROM card_features CROSS JOIN class_sizes LEFT JOIN counted_bin_rows USING (feature, class)
        GROUP BY feature, missing_level, class, class_size
    ) ANTI JOIN (FROM stored_bin_rows WHERE feature2 IS NULL) USING (feature)
),
card_weights AS MATERIALIZED (
    SELECT weights.feature, weights.level, weights.feature2, weights.level2, weights.class, value AS weight,
        coalesce(n, 0) AS n
    FROM (FROM parameters SEMI JOIN card_features USING (feature) WHERE statistic = 'weight') AS weights
    LEFT JOIN bin_rows ON true
        {%- for name in KEY_COLUMNS[1:] %}
        AND bin_rows.{{ name }} IS NOT DISTINCT FROM weights.{{ name }}
        {%- endfor %}
),
{% include 'points/sides.sql' %}
card_cells AS MATERIALIZED (
    -- `share` is of the class's rows. A bin that lacks a class gets half a row more of every class.
    SELECT *, CASE WHEN max(n) OVER bin > 0
        THEN (n + CASE WHEN min(n) OVER bin > 0 THEN 0 ELSE 0.5 END) / class_size END AS share
    FROM (
        -- The levels of a group have equal weights.
        SELECT own.feature, own.feature2, one.line, other.line AS line2, class, max(weight) AS weight, fsum(n) AS n
        FROM card_weights AS own
        JOIN card_sides AS one
            ON one.feature = own.feature AND one.level = own.level AND one.in_pair = (own.feature2 IS NOT NULL)
        LEFT JOIN card_sides AS other ON other.feature = own.feature2 AND other.level = own.level2 AND other.in_pair
        GROUP BY ALL
    ) JOIN class_sizes USING (class)
    WINDOW bin AS (PARTITION BY feature, feature2, line, line2)
),
