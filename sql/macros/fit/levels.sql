-- categorical, bernoulli and binned: the rows with each level.
{% from 'fit/parts.sql' import INNER with context %}
{% from 'fit/variants.sql' import planned_if, IS_BLEND with context %}
-- A column that was given no edges is cut at its quantiles, over all the parts.
bin_edges AS MATERIALIZED (
    SELECT feature_id, feature, coalesce(given_edges, lows[2:], []) AS edges
    FROM feature_columns
    LEFT JOIN (
        SELECT feature_id, list(low ORDER BY low ASC) AS lows
        FROM {{ quantile_bins("(FROM tallies WHERE type = 'binned' AND part < " ~ INNER ~ ")", 'bin_count') }}
        GROUP BY feature_id
    ) USING (feature_id)
    WHERE type = 'binned'
    {% call planned_if(IS_BLEND) %} UNION ALL SELECT feature_id, feature, edges FROM blend_numbers {% endcall %}
),
edge_rows AS (
    SELECT 'edge' AS statistic, feature, generate_subscripts(edges, 1)::VARCHAR AS level, unnest(edges) AS value
    FROM bin_edges
),
level_tallies AS (
    SELECT part, 'count' AS statistic, feature_id AS feature, counted_as AS level, class, fsum(n) AS value
    FROM (
        SELECT part, feature_id, class, n,
            CASE WHEN type = 'binned' THEN {{ as_bin('x', 'edges') }} ELSE stored_level END AS counted_as
        FROM tallies LEFT JOIN bin_edges USING (feature_id))
    WHERE counted_as IS NOT NULL GROUP BY ALL
),
