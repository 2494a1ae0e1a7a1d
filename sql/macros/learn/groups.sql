-- A scorecard's bins within its limits. A column's cells are put in a line, which is cut into the runs that save most
-- log loss. It gives each cell's `run`, from 0, and the `direction` in which the second class's weight may go, or 0.
{% set MAX_POSITIONS = 64 %}
RECURSIVE limited_counts AS MATERIALIZED (
    SELECT place, cell, bin, class_id, coalesce(n, 0) AS n, class_size
    FROM design_cells JOIN design_columns USING (place, form) CROSS JOIN classes
    LEFT JOIN cell_counts USING (cell, class_id)
    WHERE directions IS NOT NULL AND (bin IS NOT NULL OR form = 'levels' AND level <> missing_level)
),
-- A level's `lift` is its share of a class against that class's share of all rows, as if it had two average rows more.
level_lifts AS (
    SELECT place, cell, bin, class_id,
        round((n * whole_weight / class_size + 2 * row_weight) / (sum(n) OVER (PARTITION BY cell) + 2 * row_weight), 9)
            AS lift
    FROM limited_counts, training_size
),
-- Bins keep their order. Levels stand by the class that they favour, and then by how much. Of two classes, that is
-- the order of their risk.
positions AS MATERIALIZED (
    SELECT place, cell,
        coalesce(bin + 1, ntile({{ MAX_POSITIONS }}) OVER (PARTITION BY place ORDER BY favoured ASC,
            CASE WHEN favoured = 1 THEN -lift ELSE lift END ASC, cell ASC)) AS position
    FROM (
        SELECT place, cell, bin, arg_max(class_id, (lift, class_id)) AS favoured, max(lift) AS lift
        FROM level_lifts GROUP BY place, cell, bin)
),
position_counts AS (
    SELECT place, class_id, position, sum(n ORDER BY cell ASC) AS n
    FROM limited_counts JOIN positions USING (place, cell) GROUP BY ALL
    UNION ALL SELECT DISTINCT place, class_id, 0, 0 FROM limited_counts
),
-- The rows of each class up to each position.
running_counts AS MATERIALIZED (
    SELECT place, position, list(up_to ORDER BY class_id ASC) AS up_to
    FROM (SELECT *, sum(n) OVER (PARTITION BY place, class_id ORDER BY position ASC) AS up_to FROM position_counts)
    GROUP BY place, position
),
-- Every run of positions after `start` and up to `stop`, with its log likelihood per row of the source.
runs AS MATERIALIZED (
    SELECT place, start, stop, max(stop) OVER (PARTITION BY place) AS last, size, counts[2] / nullif(size, 0) AS rate,
        list_sum(list_transform(counts, lambda n: CASE WHEN n > 0 THEN n * ln(n / size) ELSE 0 END)) / whole_weight
            AS likelihood
    FROM (
        SELECT *, list_sum(counts) AS size
        FROM (
            SELECT place, low.position AS start, high.position AS stop,
                list_transform(high.up_to, lambda n, k: n - low.up_to[k]) AS counts
            FROM running_counts AS low JOIN running_counts AS high USING (place) WHERE low.position < high.position)
    ), training_size
),
-- With a direction, a cut must have every run that ends there on one side of every run that starts there. These are
-- the cuts of isotonic regression, so any choice among them keeps the rates in order.
allowed_stops AS (
    SELECT place, stop, direction
    FROM (SELECT place, stop, last, min(rate) AS low, max(rate) AS high FROM runs GROUP BY ALL) AS before
    LEFT JOIN (SELECT place, start AS stop, min(rate) AS low, max(rate) AS high FROM runs GROUP BY ALL) AS beyond
        USING (place, stop)
    JOIN (SELECT place, unnest(directions) AS direction FROM design_columns) USING (place)
    WHERE stop = last OR CASE direction WHEN 1 THEN before.high < beyond.low WHEN -1 THEN before.low > beyond.high
        ELSE true END
),
-- A bin of numbers must pay for its weights, by Akaike's rule. Levels stay apart if the limits let them.
allowed_runs AS MATERIALIZED (
    SELECT place, direction, start, stop, last, coalesce(most_bins, last) AS most_bins,
        CASE WHEN form = 'bins' THEN least((class_count - 1) / effective_rows, 0.05) ELSE -1e-12 END AS price,
        {{ addable('likelihood - price') }} AS gain
    FROM runs JOIN allowed_stops USING (place, stop) JOIN design_columns USING (place), training_size, settings
    WHERE size > 0 AND size / whole_weight >= coalesce(least_share, 0) OR start = 0 AND stop = last
),
-- Round k finds the best way to reach each position in k runs.
partitions AS (
    SELECT DISTINCT place, direction, 0::BIGINT AS stop, []::BIGINT[] AS stops, 0e0 AS gain, false AS is_whole
    FROM allowed_runs
    UNION ALL
    SELECT place, direction, next.stop, list_append(arg_max(stops, (sofar.gain + next.gain, start)), next.stop),
        max(sofar.gain + next.gain), next.stop = last
    FROM partitions AS sofar JOIN allowed_runs AS next USING (place, direction)
    WHERE start = sofar.stop AND len(stops) < most_bins GROUP BY place, direction, next.stop, last
),
best_partitions AS (
    SELECT place, direction, stops FROM partitions WHERE is_whole
    QUALIFY row_number() OVER (PARTITION BY place ORDER BY gain DESC, len(stops) ASC, direction ASC) = 1
)
SELECT place, cell, direction, len(list_filter(stops, lambda stop: stop < position)) AS run
FROM positions JOIN best_partitions USING (place)
