-- Per group: the area under each class's ROC curve, against the rest, and the curve's greatest distance from chance.
-- Rows are ranked by log odds, which still tell them apart where probabilities round to 1.
class_odds AS (
    SELECT group_key, w, class_id, class_id IS NOT DISTINCT FROM actual_id AS is_actual, list_max(rivals) AS rival, CASE
        WHEN highest IS NULL THEN 0
        WHEN isinf(rival) THEN 'inf'::DOUBLE
        ELSE scores[class_id] - rival - ln(list_sum(list_transform(rivals, lambda score: exp(score - rival))))
        END AS odds
    FROM (
        SELECT *, {{ without('scores', 'class_id') }} AS rivals
        FROM outcomes, classes, settings WHERE len(class_names) > 2 OR class_id = positive_id)
),
class_areas AS (
    -- A tie counts half. A class that has all the rows, or none, has no area.
    SELECT group_key, sum(hits * (misses_so_far - misses / 2)) / nullif(sum(hits) * sum(misses), 0) AS area,
        max(abs(hits_so_far / nullif(all_hits, 0) - misses_so_far / nullif(all_misses, 0))) AS distance
    FROM (
        SELECT *, sum(misses) OVER so_far AS misses_so_far, sum(hits) OVER so_far AS hits_so_far,
            sum(misses) OVER curve AS all_misses, sum(hits) OVER curve AS all_hits
        FROM (
            SELECT group_key, class_id, odds, sum(w * is_actual::INTEGER) AS hits,
                sum(w * (NOT is_actual)::INTEGER) AS misses
            FROM class_odds GROUP BY ALL)
        WINDOW curve AS (PARTITION BY group_key, class_id), so_far AS (curve ORDER BY odds ASC))
    GROUP BY group_key, class_id
),
