-- Detect separation: with no penalty, a coefficient can grow without end. The signs are that every row is classified
-- correctly, or that a coefficient kept growing after fit -1, which stops as soon as the loss levels off.
centred_weights AS MATERIALIZED (
    SELECT fit, cell, class_id, share, weight - coalesce(column_mean, 0) AS weight
    FROM fitted_weights JOIN design_cells USING (cell) LEFT JOIN column_means USING (fit, place, class_id)
    JOIN cell_means USING (cell)
),
growth AS (
    SELECT cell, abs(last.weight) * sqrt(last.share) AS size,
        abs(last.weight - early.weight) / greatest(abs(last.weight), 1) AS growth
    FROM centred_weights AS last JOIN centred_weights AS early USING (cell, class_id)
    WHERE last.fit = 0 AND early.fit = -1
),
{% call check('optimum_checked') %}
    SELECT format('With l2 := 0 there is no best fit: {}the column "{}" separates the classes, alone or with other ',
            CASE WHEN level = '' THEN '' WHEN bin IS NULL THEN '"' || level || '" in ' ELSE 'a bin of ' END, feature)
        || 'columns, so its coefficient grows without end. Give l2 a value above 0.'
    FROM growth JOIN design_cells USING (cell), (
        SELECT (loss - 1e-6 * prior_loss) * problem.effective_rows < ln(2) * least_weight AS is_perfect
        FROM optima, problem, training_size WHERE fit = 0)
    WHERE is_perfect OR growth > 0.05
    ORDER BY CASE WHEN is_perfect THEN size ELSE growth END DESC, cell ASC LIMIT 1;
{% endcall %},
