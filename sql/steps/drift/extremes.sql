-- Bounds well beyond the extremes of the reference rows. If the top bin holds a single value, that is the upper bound.
reference_bounds AS (
    SELECT feature, least_value - (greatest_value - least_value) AS lowest,
        greatest_value + LEAST(10 * ABS(greatest_value - COALESCE(top_low, least_value)), greatest_value - least_value)
            AS highest
    FROM reference_extremes
    JOIN (SELECT feature, MAX(low) AS top_low FROM reference_ranges GROUP BY feature) AS tops USING (feature)
)
