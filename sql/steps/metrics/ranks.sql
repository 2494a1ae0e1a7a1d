-- For each row: the weight of the hits and of the misses that score at least as high, and of them all.
placed AS (
    SELECT group_key, class, lot, score, weight * is_hit AS hit, weight * (1 - is_hit) AS miss,
        CAST(SUM(weight * is_hit) OVER (PARTITION BY group_key, class ORDER BY score DESC) AS DOUBLE) AS hits_reached,
        CAST(SUM(weight) OVER (PARTITION BY group_key, class ORDER BY score DESC) AS DOUBLE) AS rows_reached,
        CAST(SUM(weight * is_hit) OVER (PARTITION BY group_key, class) AS DOUBLE) AS all_hits,
        CAST(SUM(weight) OVER (PARTITION BY group_key, class) AS DOUBLE) AS all_rows
    FROM ranked
),
-- Sums for slices of about equal weight, from the highest score down. Rows that tie share a slice.
rank_cells AS (
    SELECT group_key, class, lot, slice, MIN(score) AS lowest, MAX(score) AS highest,
        CAST(SUM(hit) AS DOUBLE) AS hits, CAST(SUM(miss) AS DOUBLE) AS misses,
        SUM(miss * hits_reached) AS pairs_won_or_tied, SUM(hit * (rows_reached - hits_reached)) AS pairs_lost_or_tied,
        MAX(ABS(hits_reached * all_rows - rows_reached * all_hits)) AS widest_gap
    FROM (SELECT *, FLOOR(rows_reached * (:slices / all_rows)) AS slice FROM placed) AS sliced
    GROUP BY group_key, class, lot, slice
)
