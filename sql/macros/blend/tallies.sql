-- What a blend counts of its numbers, besides their moments: the rows in each bin, and the sums for its blocks.
-- A batch of rows is multiplied out at once, as lists, which is far faster than a line per row and pair of columns.
{% set BATCH = 1024 %}
bin_tallies AS (
    SELECT part, 'bin_count' AS statistic, feature_id AS feature, bin::VARCHAR AS level, class, value
    FROM (
        SELECT part, feature_id, class, {{ bin_number('x', 'edges') }} AS bin, fsum(w) AS value
        FROM (
            SELECT part, class, w, feature_id, edges, {{ number_at('place') }} AS x
            FROM parted_rows, (SELECT feature_id, place, edges FROM blend_numbers))
        GROUP BY part, feature_id, class, bin)
    WHERE bin IS NOT NULL
),
block_scales AS MATERIALIZED (
    SELECT list({place: place, low: low, centre: centre, high: high} ORDER BY feature_id ASC) AS scales,
        list(feature_id ORDER BY feature_id ASC) AS feature_ids
    FROM blend_numbers WHERE centre IS NOT NULL HAVING count(*) > 0
),
-- Each row is 1 and then its standardised numbers, times √w. So the products of two columns sum to Σ w z z₂.
block_batches AS (
    SELECT part, class, any_value(len(zs)) AS width, flatten(list(zs)) AS cells
    FROM (
        SELECT part, class, row_id // {{ BATCH }} AS batch, [sqrt(w)] || list_transform(scales,
            lambda s: sqrt(w) * {{ standardised(number_at('s.place'), 's') }}) AS zs
        FROM parted_rows, block_scales)
    GROUP BY part, class, batch
),
block_tallies AS (
    SELECT part, CASE i WHEN 0 THEN 'block_sum' ELSE 'block_product' END AS statistic, class, value,
        feature_ids[CASE i WHEN 0 THEN j ELSE i END] AS feature, CASE WHEN i > 0 THEN feature_ids[j] END AS feature2
    FROM block_scales, (
        SELECT part, class, product.i, product.j, fsum(product.total) AS value
        FROM (
            SELECT part, class, unnest(flatten(list_transform(by_column, lambda one, i: list_transform(
                range(greatest(i, 2), len(by_column) + 1),
                lambda j: {i: i - 1, j: j - 1, total: list_dot_product(one, by_column[j])})))) AS product
            FROM (
                SELECT *, list_transform(range(1, width + 1), lambda j: cells[j:-1:width]) AS by_column
                FROM block_batches))
        GROUP BY ALL)
),
