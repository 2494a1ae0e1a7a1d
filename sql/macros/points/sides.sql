-- `card_sides`: the line on which each level of a column is printed, in its own table or in a pair's.
-- Ranges and groups of levels come first, then special values, and last in a column's own table the missing value.
card_levels AS (
    SELECT feature, in_pair, level, special, level_group,
        type IN {{ NUMBER_TYPES }} AS is_binned, CASE WHEN is_binned THEN TRY_CAST(level AS INTEGER) END AS number,
        level = missing_level AND (is_binned OR NOT in_pair) AS is_last,
        ['-inf'::DOUBLE] || CASE WHEN in_pair THEN band_edges ELSE edges END || ['inf'::DOUBLE] AS bounds,
        bounds[number + 1] AS low, bounds[number + 2] AS high
    FROM (
        SELECT DISTINCT unnest([feature, feature2]) AS feature, unnest([level, level2]) AS level,
            feature2 IS NOT NULL AS in_pair
        FROM card_weights)
    JOIN card_features USING (feature)
    LEFT JOIN (
        SELECT feature, '[' || level || ']' AS level, value AS special FROM parameters WHERE statistic = 'special'
    ) USING (feature, level)
    LEFT JOIN (SELECT feature, level, value AS level_group FROM parameters WHERE statistic = 'level_group')
        USING (feature, level)
),
card_sides AS MATERIALIZED (
    SELECT feature, in_pair, unnest(levels) AS level, {position: position, name: name, low: low, high: high} AS line
    FROM (
        SELECT feature, in_pair, list(level ORDER BY level ASC) AS levels, low, high,
            CASE WHEN number IS NOT NULL THEN concat(coalesce('[' || {{ number_level('low') }}, '(-inf'), ', ',
                    coalesce({{ number_level('high') }}, 'inf'), ')')
                WHEN special IS NOT NULL THEN min(level)[2:-2]
                ELSE string_agg(level, ', ' ORDER BY is_last ASC, level ASC) END AS name,
            row_number() OVER (PARTITION BY feature, in_pair ORDER BY coalesce(number, level_group) ASC NULLS LAST,
                bool_and(is_last) ASC, special ASC NULLS LAST, min(level) ASC) AS position
        FROM card_levels
        GROUP BY feature, in_pair, number, low, high, special, level_group, CASE WHEN level_group IS NULL THEN level END)
),
