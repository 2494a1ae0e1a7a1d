-- Columns of numbers: their counts, and their sums or moments. A second pass sums around the first one's means, so
-- that a large offset costs no digits, and a column that is constant in a class has a scatter of exactly zero.
{% from 'fit/variants.sql' import planned_if, KIND_HAS_BLOCK with context %}
centres AS MATERIALIZED (
    SELECT part, place, feature_id, class, n, in_block, CASE WHEN least = most THEN least ELSE total / n END AS centre
    FROM totals, values_checked WHERE type = 'gaussian' AND n > 0
),
centred_sums AS MATERIALIZED (
    SELECT part, place, feature_id, in_block, class, centre + drift / n AS mean,
        greatest(squares - drift * drift / n, 0) AS scatter
    FROM (
        SELECT part, place, class, fsum(w * (x - centre)) AS drift, fsum(w * (x - centre) * (x - centre)) AS squares
        FROM number_cells JOIN centres USING (part, place, class) GROUP BY ALL
    ) JOIN centres USING (part, place, class)
),
{% call planned_if(KIND_HAS_BLOCK) %}
-- lda and qda: each row's deviations from its class's means, and the sum of their products for each pair of columns.
block_deviations AS (
    SELECT part, class, w, list_transform(places, lambda p, i: {{ number_at('p') }} - means[i]) AS d
    FROM parted_rows ANTI JOIN incomplete_rows USING (row_id) JOIN (
        SELECT part, class, list(place ORDER BY feature_id ASC) AS places, list(mean ORDER BY feature_id ASC) AS means
        FROM centred_sums WHERE in_block GROUP BY part, class
    ) USING (part, class)
),
block_products AS (
    SELECT part, class, i, j, fsum(weighted * later) AS scatter
    FROM (
        SELECT part, class, i, w * d[i] AS weighted, unnest(range(i + 1, len(d) + 1)) AS j, unnest(d[i + 1:]) AS later
        FROM (SELECT *, unnest(range(1, len(d))) AS i FROM block_deviations))
    GROUP BY ALL
),
{% endcall %}
number_tallies AS (
    SELECT part, unnest(['count', 'sum']) AS statistic, feature_id AS feature, NULL::BIGINT AS feature2, class,
        unnest([n, CASE WHEN type <> 'gaussian' THEN total END]) AS value
    FROM totals
    UNION ALL
    SELECT part, unnest(['mean', 'scatter']), feature_id, unnest([NULL, feature_id]), class, unnest([mean, scatter])
    FROM centred_sums
    {% call planned_if(KIND_HAS_BLOCK) %}
    UNION ALL
    SELECT part, 'scatter', feature_ids[i], feature_ids[j], class, scatter
    FROM block_products,
        (SELECT list(feature_id ORDER BY feature_id ASC) AS feature_ids FROM feature_columns WHERE in_block)
    {% endcall %}
),
