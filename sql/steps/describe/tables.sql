-- What the model says of itself.
model_facts AS (
    SELECT MAX(CASE WHEN statistic = 'kind' THEN text END) AS kind_name,
        MAX(CASE WHEN statistic = 'temperature' THEN value END) AS model_temperature,
        MAX(CASE WHEN statistic = 'option' AND level = 'positive' THEN text END) AS positive_class
    FROM parameters
),
-- The training rows of each class.
class_sizes AS (
    SELECT class, value AS class_size FROM parameters WHERE statistic = 'count' AND feature IS NULL
),
-- Each feature, with the type that it was given and the type that it is counted as.
described AS (
    SELECT CAST(value AS BIGINT) AS feature_id, feature, text AS fitted_type,
        CASE text WHEN 'time' THEN 'categorical' WHEN 'set' THEN 'word_presence' WHEN 'number' THEN 'gaussian'
            ELSE text END AS type,
        text IN ('text', 'word_presence', 'set') AS has_words,
        text IN ('categorical', 'bernoulli', 'time') AS has_levels
    FROM parameters WHERE statistic = 'type'
),
-- The rows that were counted of each level, bin or word.
counted_cells AS (
    SELECT feature, level, class, value AS n FROM parameters JOIN described USING (feature)
    WHERE level IS NOT NULL AND CASE WHEN has_words THEN statistic = 'rows_with' ELSE statistic IN ('count', 'bin_count') END
),
-- Each cell of a table of weights, with its training rows. A scorecard stores those of its bins and pairs.
-- The level for a gap is the one that was not counted, and it has the rest of the class's rows.
weight_cells AS (
    SELECT own.feature, own.level, own.feature2, own.level2, own.class, own.value AS weight,
        own.feature2 IS NULL AND own.level LIKE '%(missing)%'
            AND COUNT(counted.n) OVER (PARTITION BY own.feature, own.feature2, own.level) = 0 AS is_gap,
        COALESCE(stored.value, counted.n,
            CASE WHEN is_gap THEN GREATEST(ROUND(class_size - COALESCE(filled, 0), 9), 0) ELSE 0 END) AS n
    FROM parameters AS own
    JOIN class_sizes USING (class)
    LEFT JOIN (SELECT feature, class, SUM(n) AS filled FROM counted_cells GROUP BY feature, class) AS totals
        USING (feature, class)
    LEFT JOIN counted_cells AS counted
        ON counted.feature = own.feature AND counted.level = own.level AND counted.class = own.class
        AND own.feature2 IS NULL
    LEFT JOIN (SELECT * FROM parameters WHERE statistic = 'bin_rows') AS stored
        ON stored.feature = own.feature AND stored.level = own.level AND stored.class = own.class
        AND stored.feature2 IS NOT DISTINCT FROM own.feature2 AND stored.level2 IS NOT DISTINCT FROM own.level2
    WHERE own.statistic = 'weight' AND (SELECT kind_name FROM model_facts) IN ('scorecard', 'blend')
),
-- The edges of the bins, and of the wider bands that a pair uses. Each is written as a level is.
card_edges AS (
    SELECT feature, statistic = 'band_edge' AS in_pair, CAST(level AS INTEGER) AS number, value AS edge,
        CASE WHEN value = FLOOR(value) AND ABS(value) < 1e15 THEN CAST(CAST(value AS BIGINT) AS VARCHAR)
            ELSE CAST(value AS VARCHAR) END AS written
    FROM parameters WHERE statistic IN ('edge', 'band_edge')
),
-- Each level of a scorecard's column, in its own table or in a pair's: a range, a special value, or one of a group.
card_levels AS (
    SELECT sides.feature, sides.in_pair, sides.level, sides.number, special, level_group,
        is_gap OR is_number AND sides.level = '(missing)' AS is_last,
        CASE WHEN sides.number IS NOT NULL THEN COALESCE(lower_edge.edge, CAST('-inf' AS DOUBLE)) END AS low,
        CASE WHEN sides.number IS NOT NULL THEN COALESCE(upper_edge.edge, CAST('inf' AS DOUBLE)) END AS high,
        CASE WHEN sides.number IS NOT NULL
            THEN COALESCE('[' || lower_edge.written, '(-inf') || ', ' || COALESCE(upper_edge.written, 'inf') || ')'
            ELSE COALESCE(special_name, sides.level) END AS name
    FROM (
        SELECT feature, in_pair, level, is_gap, NOT (has_words OR has_levels) AS is_number,
            CASE WHEN is_number THEN TRY_CAST(level AS INTEGER) END AS number
        FROM (
            SELECT feature, feature2 IS NOT NULL AS in_pair, level, is_gap FROM weight_cells
            UNION SELECT feature2, TRUE, level2, FALSE FROM weight_cells WHERE feature2 IS NOT NULL
        ) AS levels JOIN described USING (feature) CROSS JOIN model_facts
        WHERE kind_name = 'scorecard'
    ) AS sides
    LEFT JOIN (
        SELECT feature, '[' || level || ']' AS level, level AS special_name, value AS special
        FROM parameters WHERE statistic = 'special'
    ) AS specials USING (feature, level)
    LEFT JOIN (SELECT feature, level, value AS level_group FROM parameters WHERE statistic = 'level_group') AS groups
        USING (feature, level)
    LEFT JOIN card_edges AS lower_edge
        ON (lower_edge.feature, lower_edge.in_pair) = (sides.feature, sides.in_pair) AND lower_edge.number = sides.number
    LEFT JOIN card_edges AS upper_edge
        ON (upper_edge.feature, upper_edge.in_pair) = (sides.feature, sides.in_pair)
        AND upper_edge.number = sides.number + 1
),
-- The line that each level is printed on. Ranges and groups come first, then special values, and last the gap.
card_sides AS (
    SELECT feature, in_pair, level, low, high, COALESCE(group_name, name) AS name,
        DENSE_RANK() OVER (PARTITION BY feature, in_pair ORDER BY COALESCE(number, level_group) ASC NULLS LAST,
            is_last AND level_group IS NULL ASC, special ASC NULLS LAST,
            CASE WHEN level_group IS NULL THEN level END ASC NULLS LAST) AS line
    FROM card_levels LEFT JOIN (
        SELECT feature, in_pair, level_group, STRING_AGG(name, ', ' ORDER BY is_last ASC, level ASC) AS group_name
        FROM card_levels WHERE level_group IS NOT NULL GROUP BY feature, in_pair, level_group
    ) AS names USING (feature, in_pair, level_group)
),
-- Each line of each table, for each class. The levels of a group have equal weights. `share` is of the class's rows;
-- a line that lacks a class gets half a row more of every class.
card_cells AS (
    SELECT *, CASE WHEN MAX(n) OVER bin > 0
        THEN (n + CASE WHEN MIN(n) OVER bin > 0 THEN 0 ELSE 0.5e0 END) / class_size END AS share
    FROM (
        SELECT own.feature, own.feature2, one.line, other.line AS line2, class, MAX(weight) AS weight, SUM(n) AS n,
            MIN(CONCAT_WS(' ' || CHR(215) || ' ', one.name, other.name)) AS name, MIN(one.low) AS low, MIN(one.high) AS high
        FROM weight_cells AS own
        JOIN card_sides AS one
            ON one.feature = own.feature AND one.level = own.level AND one.in_pair = (own.feature2 IS NOT NULL)
        LEFT JOIN card_sides AS other ON other.feature = own.feature2 AND other.level = own.level2 AND other.in_pair
        GROUP BY own.feature, own.feature2, one.line, other.line, class
    ) AS lines JOIN class_sizes USING (class)
    WINDOW bin AS (PARTITION BY feature, feature2, line, line2)
)
