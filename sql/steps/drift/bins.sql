-- The 50 commonest levels or words have a bin each. Rarer ones share bin 0, as each alone would add its noise.
level_bins AS (
    SELECT feature, CASE WHEN place <= 50 THEN place ELSE 0 END AS bin, level, n
    FROM (
        SELECT feature, level, n, ROW_NUMBER() OVER (PARTITION BY feature ORDER BY n DESC, level ASC) AS place
        FROM reference_levels
    ) AS places
),
-- The ranges of each column of numbers, numbered from 1, each with the tenth of the rows that its middle lies in.
numbered_ranges AS (
    SELECT feature, low, n, ROW_NUMBER() OVER (PARTITION BY feature ORDER BY low ASC NULLS FIRST) AS bin,
        COUNT(*) OVER (PARTITION BY feature) AS bins, n / NULLIF(SUM(n) OVER (PARTITION BY feature), 0) AS share,
        FLOOR(10 * (SUM(n) OVER (PARTITION BY feature ORDER BY low ASC NULLS FIRST) - n / 2)
            / NULLIF(SUM(n) OVER (PARTITION BY feature), 0) + 1e-9) AS tenth
    FROM reference_ranges
),
-- Where the outer ranges end. Among deciles, a range with a fifth of the rows holds a single value, so it ends there.
-- That holds only until more rows are poured into the ranges, after which two may lie in one tenth.
fences AS (
    SELECT feature, bins, lowest - 1e-9 * ABS(lowest) AS lowest, highest + 1e-9 * ABS(highest) + 1e-300 AS highest
    FROM (
        SELECT feature, bins,
            CASE WHEN are_deciles AND first_share >= 0.2e0 THEN first_low ELSE LEAST(lowest, first_low) END AS lowest,
            CASE WHEN are_deciles AND last_share >= 0.2e0 THEN last_low ELSE GREATEST(highest, last_low) END AS highest
        FROM (
            SELECT feature, bins, MIN(low) AS first_low, MAX(low) AS last_low,
                MAX(CASE WHEN bin = 1 THEN share END) AS first_share, MAX(CASE WHEN bin = bins THEN share END) AS last_share,
                is_unchanged AND COUNT(DISTINCT tenth) = bins AS are_deciles
            FROM numbered_ranges JOIN drift_features USING (feature) GROUP BY feature, bins, is_unchanged
        ) AS ends JOIN reference_bounds USING (feature)
    ) AS bounds
),
-- A number's bin is the count of the lows that are at most it. Beyond each fence is one more bin, which had next to no
-- rows; without those, a constant could move anywhere unnoticed. Its `neighbour` is the range beside it.
range_bins AS (
    SELECT feature, bin, CASE WHEN bin = 1 THEN COALESCE(lowest, -1.7976931348623157e308) ELSE low END AS low, n,
        bin AS neighbour
    FROM numbered_ranges LEFT JOIN fences USING (feature)
    UNION ALL SELECT feature, 0, NULL, 0, 1 FROM fences
    UNION ALL SELECT feature, bins + 1, highest, 0, bins FROM fences
),
-- Every bin, with the reference rows that it holds. Bin -1 is for missing values.
drift_bins AS (
    SELECT feature, bin, low, NULL AS level, n, neighbour FROM range_bins
    UNION ALL
    SELECT feature, bin, NULL, CASE WHEN bin > 0 THEN MIN(level) END, SUM(n), bin FROM level_bins GROUP BY feature, bin
    UNION ALL
    SELECT feature, -1, NULL, NULL, GREATEST(all_rows - COALESCE(SUM(n), 0), 0), -1
    FROM drift_features LEFT JOIN (
        SELECT feature, n FROM reference_levels UNION ALL SELECT feature, n FROM reference_ranges
    ) AS counted USING (feature)
    GROUP BY feature, all_rows
)
