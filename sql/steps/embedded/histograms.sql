-- The added histograms, each bin under the text of its least value.
histogram_counts AS (
    SELECT segment, 'histogram' AS statistic, feature, low::VARCHAR AS level, n AS value FROM histograms
)
