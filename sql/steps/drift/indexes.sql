-- The rows of each group and bin, before and after, with the share of the group's rows that lie beyond a fence.
compared_bins AS (
    SELECT group_key, feature, bin, COALESCE(neighbour, bin) AS neighbour, n_before, n_after,
        SUM(CASE WHEN neighbour <> bin THEN n_after ELSE 0 END) OVER (PARTITION BY group_key, feature)
            / NULLIF(SUM(n_after) OVER (PARTITION BY group_key, feature), 0) AS outside
    FROM (
        SELECT group_key, feature, bin, n AS n_before, 0 AS n_after FROM drift_groups CROSS JOIN expected
        UNION ALL
        SELECT group_key, feature, bin, 0, n FROM observed
    ) AS cells JOIN drift_features USING (feature) LEFT JOIN drift_bins USING (feature, bin)
    WHERE bin >= 0 OR has_missing_bin
),
-- The fences may leave out a few of the reference rows, so up to 3% beyond them count in the neighbouring range.
-- A share has a floor, as an empty bin would make the index infinite.
bin_shares AS (
    SELECT group_key, feature,
        GREATEST(COALESCE(n_before / NULLIF(SUM(n_before) OVER (PARTITION BY group_key, feature), 0), 0), 1e-4) AS share_before,
        GREATEST(COALESCE(n_after / NULLIF(SUM(n_after) OVER (PARTITION BY group_key, feature), 0), 0), 1e-4) AS share_after
    FROM (
        SELECT group_key, feature, SUM(n_before) AS n_before, SUM(n_after) AS n_after
        FROM compared_bins GROUP BY group_key, feature, CASE WHEN outside > 3e-2 THEN bin ELSE neighbour END
    ) AS merged
),
-- The population stability index, and its usual reading.
indexes AS (
    SELECT group_key, feature, psi,
        CASE WHEN psi < 0.1e0 THEN 'stable' WHEN psi < 0.25e0 THEN 'moderate' ELSE 'major' END AS shift
    FROM (
        SELECT group_key, feature, COALESCE(SUM((share_after - share_before) * LN(share_after / share_before)), 0) AS psi
        FROM drift_groups CROSS JOIN drift_features LEFT JOIN bin_shares USING (group_key, feature)
        GROUP BY group_key, feature
    ) AS sums
)
