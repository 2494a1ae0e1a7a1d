-- The moments of the gaussian columns. A second pass sums around the first one's means, so that a large offset
-- costs no digits, and a column that is constant in a class has a scatter of exactly zero.
centres AS MATERIALIZED (
    SELECT place, feature, class, n, in_block, CASE WHEN least = most THEN least ELSE total / n END AS centre
    FROM totals, values_checked WHERE type = 'gaussian' AND n > 0
),
moments AS MATERIALIZED (
    SELECT feature, class, n, centre + drift / n AS mean, greatest(squares - drift * drift / n, 0) AS scatter
    FROM (
        SELECT place, class, fsum(w * (x - centre)) AS drift, fsum(w * (x - centre) * (x - centre)) AS squares
        FROM number_cells JOIN centres USING (place, class) GROUP BY ALL
    ) JOIN centres USING (place, class)
),
block_columns AS MATERIALIZED (
    SELECT place, feature, row_number() OVER (ORDER BY place) AS i FROM feature_columns WHERE in_block
),
block_means AS MATERIALIZED (
    SELECT class, list(place ORDER BY place) AS places, list(mean ORDER BY place) AS means
    FROM block_columns JOIN moments USING (feature) GROUP BY class
),
block_deviations AS (
    SELECT class, w, list_transform(places, lambda p, i: {{ number_at('p') }} - means[i]) AS d
    FROM counted_rows JOIN block_means USING (class)
),
scatters AS MATERIALIZED (
    SELECT feature, feature AS feature2, class, scatter FROM moments
    UNION ALL
    SELECT one.feature, other.feature, class, scatter
    FROM (
        SELECT class, i, j, fsum(weighted * later) AS scatter
        FROM (
            SELECT class, i, w * d[i] AS weighted, unnest(range(i + 1, len(d) + 1)) AS j, unnest(d[i + 1:]) AS later
            FROM (SELECT *, unnest(range(1, len(d))) AS i FROM block_deviations))
        GROUP BY ALL
    ) AS products JOIN block_columns AS one ON one.i = products.i JOIN block_columns AS other ON other.i = products.j
),
{% macro without_rounding(scatter, n, mean) -%}
CASE WHEN {{ scatter }} <= {{ n }} * pow(4 * {{ EPSILON }} * {{ mean }}, 2) AND isfinite({{ scatter }}) THEN 0
    ELSE {{ scatter }} END
{%- endmacro %}
-- A scatter that is within the rounding of the values themselves counts as zero.
clean_moments AS (SELECT * REPLACE ({{ without_rounding('scatter', 'n', 'mean') }} AS scatter) FROM moments),
overall_moments AS MATERIALIZED (
    SELECT feature, any_value(size) AS overall_n, any_value(grand_mean) AS overall_mean,
        sum(scatter + n * (mean - grand_mean) * (mean - grand_mean)) AS overall_scatter,
        {{ without_rounding('overall_scatter', 'overall_n', 'overall_mean') }} / overall_n AS overall_variance,
        sum(scatter) AS pooled_scatter, count(*) AS class_count
    FROM (
        SELECT *, sum(n) OVER peers AS size,
            min(mean) OVER peers + sum(n * rise) OVER peers / size AS grand_mean
        FROM (SELECT *, mean - min(mean) OVER (PARTITION BY feature) AS rise FROM clean_moments)
        WINDOW peers AS (PARTITION BY feature))
    GROUP BY feature
),
-- The variance in use before any column is found redundant, and the divisor of the covariances beside it.
variances AS MATERIALIZED (
    SELECT feature, class, coalesce(mean, overall_mean, 0) AS location,
        coalesce(overall_mean, 0) AS overall_mean, coalesce(overall_variance, 0) AS overall_variance,
        CASE WHEN model_kind = 'lda' THEN overall_n ELSE n END AS size,
        size - lost_degree * CASE WHEN model_kind = 'lda' THEN class_count ELSE 1 END AS divisor,
        CASE WHEN model_kind = 'lda' THEN pooled_scatter ELSE scatter END AS spread,
        spread > 0 AND divisor > 0 AS is_measured,
        CASE WHEN is_measured THEN spread / divisor
             ELSE coalesce(overall_variance, 0) / (coalesce(size, 0) + 1) END AS variance
    FROM feature_columns CROSS JOIN classes
    LEFT JOIN clean_moments USING (feature, class) LEFT JOIN overall_moments USING (feature), settings
    WHERE type = 'gaussian'
),
