-- The factor on the weights of each class that gives it its base rate. The total weight stays the same.
class_factors AS (
    SELECT class, rate / NULLIF(SUM(rate) OVER (), 0) * SUM(n) OVER () / n AS factor
    FROM class_rows JOIN base_rates USING (class)
)
