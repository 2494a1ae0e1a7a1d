-- What a blend counts of its numbers, besides their moments: the rows in each bin, and the sums for its blocks.
{% set BATCH = 16384 %}
number_plan AS MATERIALIZED (
    FROM (
        SELECT list(place ORDER BY feature_id ASC) AS places, list(feature_id ORDER BY feature_id ASC) AS feature_ids,
            bool_and(storage = 'number') AS are_numbers, bool_and(centre IS NOT NULL) AS has_blocks
        FROM blend_numbers HAVING count(*) > 0
    ), ({{ bin_grid('blend_numbers', 'feature_id') }}), ({{ block_scales('blend_numbers') }})
),
bin_tallies AS (
    SELECT part, 'bin_count' AS statistic, feature_ids[slot // grid_width + 1] AS feature,
        (slot % grid_width)::VARCHAR AS level, class, value
    FROM number_plan, (
        SELECT part, class, slot, fsum(w) AS value
        FROM (
            SELECT part, class, w,
                unnest(list_transform({{ numbers_at('places', 'are_numbers') }}, lambda x, j:
                    {{ grid_slot('x', 'j') }}))
                    AS slot
            FROM parted_rows, number_plan)
        GROUP BY ALL)
    WHERE slot IS NOT NULL
),
-- Each row is 1 and then its standardised numbers, times √w. So the products of two columns sum to Σ w z z₂.
-- A batch of rows is multiplied out at once, as lists, which is far faster than a line per row and pair of columns.
block_batches AS (
    SELECT part, class, any_value(len(zs)) AS width, flatten(list(zs)) AS cells
    FROM (
        SELECT part, class, row_id // {{ BATCH }} AS batch, sqrt(w) AS root,
            {{ standardised(numbers_at('places', 'are_numbers'), 'root') }} AS zs
        FROM parted_rows, (FROM number_plan WHERE has_blocks))
    GROUP BY part, class, batch
),
block_tallies AS (
    SELECT part, CASE i WHEN 0 THEN 'block_sum' ELSE 'block_product' END AS statistic, class, value,
        feature_ids[CASE i WHEN 0 THEN j ELSE i END] AS feature, CASE WHEN i > 0 THEN feature_ids[j] END AS feature2
    FROM number_plan, (
        SELECT part, class, product.i, product.j, fsum(product.total) AS value
        FROM (
            SELECT part, class, unnest(flatten(list_transform(by_column, lambda one, i: list_transform(
                range(greatest(i, 2), len(by_column) + 1),
                lambda j: {i: i - 1, j: j - 1, total: list_dot_product(one, by_column[j])})))) AS product
            FROM (SELECT *, {{ strided('cells', 'width') }} AS by_column FROM block_batches))
        GROUP BY ALL)
),
