-- The training rows of each level or word. A scorecard grouped its levels by the label, so they are taken singly.
level_rows AS (
    SELECT CONCAT_WS(' ' || CHR(215) || ' ', feature, feature2) AS feature, CONCAT_WS(CHR(31), level, level2) AS level,
        class, n, FALSE AS has_words
    FROM weight_cells JOIN described USING (feature) CROSS JOIN model_facts
    WHERE NOT has_words AND (kind_name = 'scorecard' OR has_levels)
    UNION ALL
    SELECT feature, level, class, n, has_words FROM counted_cells JOIN described USING (feature) CROSS JOIN model_facts
    WHERE has_words OR kind_name NOT IN ('scorecard', 'blend')
),
-- The same with zeros, beside the rows of the class that have a value. A word also has a line for the rows that lack it.
level_cells AS (
    SELECT feature, level, class_size, size, is_present, CASE WHEN is_present THEN n ELSE GREATEST(size - n, 0) END AS n
    FROM (
        SELECT feature, levels.has_words, level, class_size, COALESCE(n, 0) AS n,
            CASE WHEN levels.has_words THEN filled ELSE SUM(n) OVER (PARTITION BY feature, class) END AS size
        FROM (SELECT DISTINCT feature, level, has_words FROM level_rows) AS levels CROSS JOIN class_sizes
        LEFT JOIN level_rows USING (feature, level, class)
        LEFT JOIN (
            SELECT feature, class, value AS filled FROM parameters WHERE statistic = 'count' AND level IS NULL
        ) AS sizes USING (feature, class)
    ) AS cells CROSS JOIN (SELECT TRUE AS is_present UNION ALL SELECT FALSE) AS sides
    WHERE is_present OR has_words
),
-- The log of each cell, with and without one of its own rows. Every level gets a row per class more.
held_out_logs AS (
    SELECT feature, level, is_present, class_size, COALESCE(n / NULLIF(size, 0), 0) AS share,
        LN(class_count + COALESCE(SUM(size) OVER outcome * n / NULLIF(size, 0), 0)) AS log,
        LN(class_count + COALESCE(SUM(size) OVER outcome * GREATEST(n - 1, 0) / NULLIF(size, 0), 0)) AS log_without
    FROM level_cells CROSS JOIN class_totals WINDOW outcome AS (PARTITION BY feature, level, is_present)
),
-- The divergence in which each row is judged by the counts of the others, so that noise has none on average.
held_out_divergences AS (
    SELECT feature, SUM(in_sample) AS in_sample, SUM(in_sample - flattery) AS held_out
    FROM (
        SELECT feature,
            SUM(class_size) * SUM(class_size * share * log) - SUM(class_size * share) * SUM(class_size * log) AS in_sample,
            SUM(class_size * (all_rows - class_size) * share * (log - log_without)) AS flattery
        FROM held_out_logs CROSS JOIN class_totals GROUP BY feature, level, is_present
    ) AS outcomes
    GROUP BY feature
),
-- Information values less what chance gives a column of noise, which is more the more levels it has. Any other column
-- has one or two parameters in which the classes can differ, and each adds 1/n + 1/m. A blend has already learned how
-- far to trust those, and its value of a column of levels shrinks by the share that holds up.
corrected_values AS (
    SELECT feature, feature_id, information_value, GREATEST(0, CASE
        WHEN kind_name = 'blend' THEN information_value * LEAST(COALESCE(held_out / NULLIF(in_sample, 0), 1), 1)
        WHEN held_out IS NOT NULL THEN LEAST(information_value, 2 * held_out / class_pairs)
        ELSE information_value - CASE WHEN type = 'gaussian' AND kind_name <> 'lda' THEN 2 ELSE 1 END
            * 2 * (class_count - 1) * all_rows / class_pairs END) AS corrected
    FROM information_values LEFT JOIN described USING (feature) LEFT JOIN held_out_divergences USING (feature)
    CROSS JOIN model_facts CROSS JOIN class_totals
)
