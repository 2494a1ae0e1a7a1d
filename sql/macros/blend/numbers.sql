-- `blend_numbers`: the edges of each number, and how the blocks standardise it. `blend_terms`: the terms to weight.
{% set MAX_BLOCK_NUMBERS, MAX_BLOCK_COEFFICIENTS = 64, 25000 %}
sampled_numbers AS (
    SELECT feature_id, {{ number_at('place') }} + 0 AS x, u AS n
    FROM sampled_rows, (SELECT feature_id, place FROM feature_columns WHERE fitted_type = 'number')
),
-- The centre is the least value of the bin that holds the median.
number_quantiles AS (
    SELECT feature_id, list(low ORDER BY low ASC)[2:] AS edges, min(low) FILTER (reached >= 0.5 - 1e-12) AS median
    FROM (
        SELECT *, sum(share) OVER (PARTITION BY feature_id ORDER BY low ASC) AS reached
        FROM {{ quantile_bins('(FROM sampled_numbers WHERE isfinite(x))', 'bin_count') }})
    GROUP BY feature_id
),
-- The blocks clamp a number at half the span of its edges beyond them, so that a wild value spoils nothing.
-- Numbers that are too many to model together have no centre.
blend_numbers AS MATERIALIZED (
    SELECT feature_id, feature, place, storage, edges, centre, first - (last - first) / 2 AS low,
        last + (last - first) / 2 AS high
    FROM (
        SELECT feature_id, feature, place, storage, coalesce(edges, []) AS edges, count(*) OVER () AS d,
            CASE WHEN d <= {{ MAX_BLOCK_NUMBERS }}
                AND class_count * (d + 1) * (d + 2) <= 2 * {{ MAX_BLOCK_COEFFICIENTS }}
                THEN coalesce(median, 0) END AS centre,
            CASE WHEN centre IS NOT NULL THEN least(edges[1], centre) END AS first,
            CASE WHEN centre IS NOT NULL THEN greatest(edges[-1], centre) END AS last
        FROM feature_columns LEFT JOIN number_quantiles USING (feature_id), sample_size WHERE fitted_type = 'number')
),
blend_terms AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY feature_id ASC NULLS LAST, term ASC) AS term_id
    FROM (
        SELECT feature_id, feature,
            CASE WHEN type IN {{ LEVEL_TYPES }} OR fitted_type = 'number' THEN 'table' ELSE 'own' END AS term
        FROM feature_columns
        UNION ALL SELECT feature_id, feature, runs || ' bins' FROM blend_numbers, unnest([3, 8]) AS coarse(runs)
        WHERE len(edges) >= runs
        UNION ALL SELECT DISTINCT NULL, NULL, unnest(['pooled', 'per class']) FROM blend_numbers
        WHERE centre IS NOT NULL)
),
scale_rows AS (
    SELECT unnest(['low', 'centre', 'high']) AS statistic, feature, unnest([low, centre, high]) AS value
    FROM blend_numbers
),
