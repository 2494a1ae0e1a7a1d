-- Each part's bins, in order. A bin is named by its least value.
part_bins AS (
    SELECT segment, part, factor, feature, low, n,
        LEAD(low) OVER (PARTITION BY segment, part, feature ORDER BY low ASC) - low AS width,
        ROW_NUMBER() OVER (PARTITION BY segment, part, feature ORDER BY low ASC) - 1 AS place,
        COUNT(*) OVER (PARTITION BY segment, part, feature) AS bins,
        SUM(n) OVER (PARTITION BY segment, part, feature) AS total,
        MIN(CASE WHEN factor > 0 THEN part END) OVER (PARTITION BY segment, feature) AS first_part
    FROM parts JOIN part_histograms USING (part)
),
-- The first part's bins stay, thinned to ten. The lowest is open to the left, and the highest to the right.
kept_bins AS (
    SELECT segment, feature, low, CASE WHEN place > 0 THEN low END AS start,
        LEAD(low) OVER (PARTITION BY segment, feature ORDER BY low ASC) AS stop
    FROM part_bins WHERE part = first_part AND place % CAST(CEIL(bins / 1e1) AS INTEGER) = 0
),
-- The rows of a coarse bin are spread evenly up to the next. A fine bin is a point, and so is one that seems to hold
-- a single value.
spread_bins AS (
    SELECT segment, feature, low AS origin, factor * n AS n,
        CASE WHEN bins BETWEEN 5 AND 10 AND n <= 15e-2 * total AND NOT (width = 1 AND low = FLOOR(low))
            THEN width END AS width
    FROM part_bins
),
-- Each kept bin takes the share of those rows that lies below its stop, less the share below its start.
histograms AS (
    SELECT segment, feature, low, GREATEST(0, SUM(n * (
        CASE WHEN stop IS NULL THEN 1 WHEN stop <= origin THEN 0
            WHEN stop - origin < width THEN (stop - origin) / width ELSE 1 END
        - CASE WHEN start IS NULL OR start <= origin THEN 0
            WHEN start - origin < width THEN (start - origin) / width ELSE 1 END))) AS n
    FROM kept_bins JOIN spread_bins USING (segment, feature)
    GROUP BY segment, feature, low
)
