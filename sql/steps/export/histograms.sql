-- The sampled rows that have each value.
sampled_values AS (
    SELECT feature, value, SUM(weight) AS n FROM sampled_cells WHERE value IS NOT NULL GROUP BY feature, value
),
-- Each value's quantile bin. Equal values share one.
binned_values AS (
    SELECT feature, value, n, FLOOR(:bins
        * (2 * SUM(n) OVER (PARTITION BY feature ORDER BY value ASC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - n)
        / (2 * SUM(n) OVER (PARTITION BY feature))) AS bin
    FROM sampled_values
),
-- Each bin's least value, and its share of the sample.
sampled_bins AS (
    SELECT feature, low, n / SUM(n) OVER (PARTITION BY feature) AS share
    FROM (SELECT feature, MIN(value) AS low, SUM(n) AS n FROM binned_values GROUP BY feature, bin) AS bins
),
-- The histograms that drift reads, scaled up to all the rows that have a value.
histograms AS (
    SELECT feature, low, SUM(share * value) AS n FROM sampled_bins JOIN counts USING (feature)
    WHERE statistic = 'count'
    GROUP BY feature, low
)
