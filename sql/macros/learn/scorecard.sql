-- scorecard: a term per cell, and for a column of numbers also smooth terms and steps that its bins share.
-- docs/scorecards.md states the recipe.
recipe AS (SELECT 0.5 AS easing, 300 AS max_rounds, 5e-4 AS relative_tolerance, 1e-9 AS tolerance),
-- At each resolution a bin lies between two evenly spaced knots, and takes a part of each.
bin_knots AS (
    SELECT place, cell, resolution, unnest([floor(spot), floor(spot) + 1])::INTEGER AS knot,
        1 - abs(spot - knot) AS amount
    FROM (
        SELECT place, cell, resolution, resolution * bin / len(edges)::DOUBLE AS spot
        FROM design_cells JOIN design_columns USING (place), unnest([1, 4, 16]) AS resolutions(resolution)
        WHERE bin IS NOT NULL AND len(edges) > 0)
),
decisive_bins AS (
    SELECT place, unnest(list_transform(decisive_edges, lambda edge: list_position(edges, edge))) AS first_bin
    FROM design_columns
),
-- `variance` is how large a term is expected to be.
term_variances AS (
    SELECT place, (place, 0, cell) AS name, cell, 1e0 AS amount,
        CASE WHEN form = 'words' THEN 0.2 WHEN bin IS NULL THEN 0.3 ELSE 0.02 END AS variance
    FROM design_cells
    UNION ALL
    SELECT place, (place, resolution, knot), cell, amount, 0.5 / resolution FROM bin_knots WHERE amount > 0
    UNION ALL
    SELECT place, (place, -1, first_bin), cell, 1, 0.25
    FROM design_cells JOIN decisive_bins USING (place) WHERE bin >= first_bin
),
{% call when(IS_LIMITED) %}
-- Within limits, a run of bins has a step from the one before, less its mean, so that an average row has no weight.
-- The first run's step is empty. A run of levels has one term, which is penalised once for each of them.
limited_terms AS (
    SELECT place, (place, -1, step) AS name, cell, 1e0 / greatest(max(step) OVER (PARTITION BY place), 1) AS variance,
        direction, 1 AS copies, coalesce((run >= step)::INTEGER
            - sum(CASE WHEN run >= step THEN share END) OVER steps / nullif(sum(share) OVER steps, 0), 0) AS amount
    FROM cell_runs JOIN design_cells USING (place, cell) LEFT JOIN cell_means USING (cell)
    JOIN (SELECT DISTINCT place, run AS step FROM cell_runs) USING (place)
    WHERE form = 'bins' WINDOW steps AS (PARTITION BY place, step)
    UNION ALL
    SELECT place, (place, 1, run), cell, 0.3, 0, count(*) OVER (PARTITION BY place, run), 1
    FROM cell_runs JOIN design_cells USING (place, cell) WHERE form = 'levels'
),
{% endcall %}
-- Each column against the classes, with its bins in eight runs.
contingencies AS (
    SELECT place, coalesce(8 * bin // (len(edges) + 1), -cell) AS run, class_id, sum(share) AS share
    FROM cell_counts JOIN design_cells USING (cell) JOIN design_columns USING (place, form)
    WHERE form <> 'words' AND share > 0 GROUP BY ALL
),
-- A column's `signal` is the part of its χ² that is beyond twice what chance would give.
signals AS (
    SELECT place, greatest(0, 1 - 2 * (count(DISTINCT run) - 1) * (class_count - 1)
        / greatest(effective_rows * (sum(part ORDER BY part ASC) - 1), 1e-9)) AS signal
    FROM (
        SELECT place, run, share / sum(share) OVER (PARTITION BY place, run)
            * share / sum(share) OVER (PARTITION BY place, class_id) AS part
        FROM contingencies), training_size
    GROUP BY place, effective_rows, class_count
),
-- Shrink a column's terms more when there are many columns, or when it has little signal and no decisive cut.
column_scales AS (
    SELECT place, sqrt(15e0 / count(*) OVER ()) * CASE WHEN decisive_edges IS NULL THEN 0.1 + 0.9 * signal ELSE 1 END
        AS column_scale
    FROM design_columns LEFT JOIN signals USING (place) QUALIFY form <> 'words'
),
term_cells AS (
    SELECT name, cell, amount, direction, NULL::BIGINT AS family, 0.5 / copies AS tails,
        copies / (variance * coalesce(column_scale, 1)) AS strength
    FROM (
        SELECT *, 0 AS direction, 1 AS copies FROM term_variances
        {% call when(IS_LIMITED) %} ANTI JOIN cell_runs USING (cell) UNION ALL BY NAME FROM limited_terms {% endcall %}
    ) LEFT JOIN column_scales USING (place)
),
