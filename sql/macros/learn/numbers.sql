-- The numbers of a logistic model, standardised. Their sums are taken on a scale from 0 to 1, where they are exact.
raw_numbers AS NOT MATERIALIZED (
    SELECT row_id, place, share, {{ number_at('place') }} AS x
    FROM training_rows, (SELECT place FROM design_columns WHERE type IN {{ SUMMED_TYPES }})
    UNION ALL
    SELECT row_id, place, share, ({{ as_boolean(level_at('place', 'storage')) }} = 'true')::DOUBLE
    FROM training_rows, (SELECT place, storage FROM design_columns WHERE type = 'bernoulli')
),
number_ranges AS MATERIALIZED (SELECT place, min(x) AS low, max(x) - min(x) AS width FROM raw_numbers GROUP BY place),
-- A constant or empty column has a deviation of zero.
number_scales AS MATERIALIZED (
    SELECT place, coalesce(low + width * centre, low, 0) AS origin,
        coalesce(width * sqrt(greatest(square - centre * centre, 0)), 0) AS deviation
    FROM number_ranges LEFT JOIN (
        SELECT place, nullif(sum({{ addable('share') }}), 0) AS present,
            sum({{ addable('share * part') }}) / present AS centre,
            sum({{ addable('share * part * part') }}) / present AS square
        FROM (SELECT *, (x - low) / nullif(width, 0) AS part FROM raw_numbers JOIN number_ranges USING (place))
        WHERE part IS NOT NULL GROUP BY place) USING (place)
),
