-- Counts and sums add up. What is left of fractional weights, once all are subtracted, is zero.
added_counts AS (
    SELECT segment, statistic, feature, level, feature2, class,
        CASE WHEN ABS(SUM(factor * value)) > 1e-11 * MAX(ABS(factor * value)) THEN SUM(factor * value) ELSE 0 END AS value
    FROM parts JOIN part_counts USING (part)
    WHERE statistic IN ('count', 'sum', 'rows_with', 'occurrences', 'unlabelled', 'incomplete',
        'bin_count', 'block_sum', 'block_product')
    GROUP BY segment, statistic, feature, level, feature2, class
),
-- Each part's moments of a column in a class. A factor scales its n and its scatter, and not its mean.
part_moments AS (
    SELECT segment, part, block, feature, class, factor,
        factor * SUM(CASE WHEN statistic = 'count' THEN value ELSE 0 END) AS n,
        SUM(CASE WHEN statistic = 'mean' THEN value ELSE 0 END) AS mean,
        factor * SUM(CASE WHEN statistic = 'scatter' AND feature2 = feature THEN value ELSE 0 END) AS scatter,
        ABS(factor) * SUM(CASE WHEN statistic = 'rounding' THEN value ELSE 0 END) AS rounding
    FROM parts JOIN part_counts USING (part) JOIN features USING (feature)
    WHERE distribution = 'gaussian'
    GROUP BY segment, part, block, feature, class, factor
),
-- Means are taken about the largest part's, so that no digits are lost and equal ones stay exactly equal.
anchored_moments AS (
    SELECT segment, part, block, feature, class, n, mean, scatter, rounding,
        FIRST_VALUE(mean) OVER (PARTITION BY segment, feature, class ORDER BY n DESC, part ASC) AS anchor
    FROM part_moments
),
-- With dᵢ = μᵢ − anchor: n = Σnᵢ, and the mean is anchor + shift, where shift = Σnᵢdᵢ / n.
merged_moments AS (
    SELECT segment, feature, class, anchor, SUM(n) AS n, SUM(n * (mean - anchor)) / SUM(n) AS shift,
        SUM(rounding) AS rounding, MIN(n) AS least_n, MAX(n) AS held_n, MAX(scatter) AS held_scatter
    FROM anchored_moments
    GROUP BY segment, feature, class, anchor
    HAVING SUM(n) > 1e-11 * MAX(ABS(n))
),
-- The scatter of a pair is ΣSᵢ + Σnᵢdᵢdᵢ₂ − n shift shift₂. These are the terms of its two sums.
scatter_terms AS (
    SELECT segment, LEAST(feature, feature2) AS feature, GREATEST(feature, feature2) AS feature2, class,
        factor * value AS term
    FROM parts JOIN part_counts USING (part) WHERE statistic = 'scatter'
    UNION ALL
    SELECT segment, a.feature, b.feature, class, a.n * (a.mean - a.anchor) * (b.mean - b.anchor)
    FROM anchored_moments AS a JOIN anchored_moments AS b USING (segment, part, block, class)
    WHERE a.feature <= b.feature
),
merged_scatters AS (
    SELECT a.segment, a.feature, feature2, a.class, SUM(term) - a.n * a.shift * b.shift AS scatter
    FROM scatter_terms AS pair
    JOIN merged_moments AS a ON a.segment = pair.segment AND a.feature = pair.feature AND a.class = pair.class
    JOIN merged_moments AS b ON b.segment = pair.segment AND b.feature = feature2 AND b.class = pair.class
    GROUP BY a.segment, a.feature, feature2, a.class, a.n, a.shift, b.shift
),
-- A subtraction exposes the error of the sums that gave the held scatter and mean. Those sums had a relative error
-- of at most `unit`, and were at most a thousand times the scatter, or they would have been taken again.
rounding_bounds AS (
    SELECT segment, feature, class, rounding + CASE WHEN least_n < 0 THEN unit * squares
        + 2 * held_n * ABS(shift) * (unit * SQRT(squares / held_n) + 4.440892098500626e-16 * ABS(anchor))
        ELSE 0 END AS rounding
    FROM (
        SELECT *, 2.220446049250313e-16 * (16 + SQRT(held_n)) AS unit,
            LEAST(1e3 * ABS(held_scatter), ABS(held_scatter) + held_n * anchor * anchor) AS squares
        FROM merged_moments
    ) AS sums
),
-- Rows that were left out belong to no class, and forgetting too many of them does no harm.
counts AS (
    SELECT * FROM (
        SELECT segment, 'scatter' AS statistic, feature, NULL AS level, feature2, class, scatter AS value
        FROM merged_scatters
        UNION ALL
        SELECT segment, statistic, feature, level, feature2, class, value FROM added_counts
        WHERE class IS NOT NULL OR value > 0
        UNION ALL
        SELECT segment, 'mean', feature, NULL, NULL, class, anchor + shift FROM merged_moments
        UNION ALL
        SELECT segment, 'rounding', feature, NULL, NULL, class, rounding FROM rounding_bounds
    ) AS combined
    WHERE value <> 0
)
