-- Each slice over all its lots, with the hits and the misses down to its end.
rank_slices AS (
    SELECT group_key, class, slice, hits, misses, won, lost, widest_gap,
        SUM(hits) OVER (PARTITION BY group_key, class ORDER BY slice ASC) AS hits_reached,
        SUM(misses) OVER (PARTITION BY group_key, class ORDER BY slice ASC) AS misses_reached
    FROM (
        SELECT group_key, class, slice, SUM(hits) AS hits, SUM(misses) AS misses, SUM(pairs_won_or_tied) AS won,
            SUM(pairs_lost_or_tied) AS lost, MAX(widest_gap) AS widest_gap
        FROM rank_cells GROUP BY group_key, class, slice
    ) AS slices
),
-- The AUC is the share of pairs of a hit and a miss that the hit wins, with a tie as half. Without pairs there is none.
class_areas AS (
    SELECT group_key, class, SUM(hits) AS all_hits, SUM(misses) AS all_misses,
        COUNT(*) OVER (PARTITION BY group_key) AS areas,
        LEAST(GREATEST(0.5e0 + (SUM(won) - SUM(lost)) / (2 * SUM(hits) * SUM(misses)), 0e0), 1e0) AS area,
        LEAST(MAX(widest_gap) / (SUM(hits) * SUM(misses)), 1e0) AS distance
    FROM rank_slices GROUP BY group_key, class
    HAVING SUM(hits) > 0 AND SUM(misses) > 0
),
-- The tied pairs of a slice were counted twice, so they are what its counts have beyond all its pairs.
slice_ties AS (
    SELECT group_key, class, slice, hits AS slice_hits, misses AS slice_misses,
        won + lost - (hits * misses_reached + misses * hits_reached - hits * misses) AS ties
    FROM rank_slices
),
-- DeLong's method: how many more pairs the hits and the misses of a lot are in that the hit wins, than the AUC expects.
auc_deviations AS (
    SELECT group_key, lot, SUM((
        hits * all_misses * (1 - area) - pairs_lost_or_tied + pairs_won_or_tied - misses * all_hits * area
        + COALESCE(ties / 2 * (hits / NULLIF(slice_hits, 0) - misses / NULLIF(slice_misses, 0)), 0)
        ) / (all_hits * all_misses * areas)) AS deviation
    FROM rank_cells JOIN slice_ties USING (group_key, class, slice) JOIN class_areas USING (group_key, class)
    GROUP BY group_key, lot
),
-- The AUC of each class against the rest, and their mean. Two classes also have the KS statistic and Gini.
auc_figures AS (
    SELECT group_key, metric, CASE WHEN metric = 'class_auc' THEN class ELSE 0 END AS item,
        AVG(CASE metric WHEN 'ks' THEN distance WHEN 'gini' THEN 2 * area - 1 ELSE area END) AS value
    FROM class_areas CROSS JOIN judging CROSS JOIN (
        SELECT 'class_auc' AS metric UNION ALL SELECT 'auc' UNION ALL SELECT 'ks' UNION ALL SELECT 'gini'
    ) AS names
    WHERE class_count = 2 OR metric IN ('class_auc', 'auc')
    GROUP BY 1, 2, 3
)
