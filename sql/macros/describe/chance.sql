-- Information values less what chance gives, which is more the more levels a column of noise has.

-- The training rows of each level, and those with and without each word, beside the rows of the class.
level_rows AS MATERIALIZED (
    SELECT feature, level, class, n FROM card_weights JOIN described USING (feature)
    WHERE feature2 IS NULL AND type NOT IN {{ WORD_TYPES }}
    UNION ALL
    SELECT feature, level, class, value FROM parameters JOIN described USING (feature), settings
    WHERE level IS NOT NULL AND statistic = CASE WHEN type IN {{ WORD_TYPES }} THEN 'rows_with'
        WHEN type IN {{ LEVEL_TYPES }} AND model_kind <> 'scorecard' THEN 'count' END
),
level_cells AS (
    SELECT feature, level, class_size, size, is_present, CASE WHEN is_present THEN n ELSE greatest(size - n, 0) END AS n
    FROM (VALUES (true), (false)) AS sides(is_present), (
        SELECT feature, type, level, class_size, coalesce(n, 0) AS n, CASE WHEN type IN {{ WORD_TYPES }} THEN filled
            ELSE sum(n) OVER (PARTITION BY feature, class) END AS size
        FROM (SELECT DISTINCT feature, level FROM level_rows) JOIN described USING (feature) CROSS JOIN class_sizes
        LEFT JOIN level_rows USING (feature, level, class)
        LEFT JOIN (
            SELECT feature, class, value AS filled FROM parameters WHERE statistic = 'count' AND level IS NULL
        ) USING (feature, class))
    WHERE is_present OR type IN {{ WORD_TYPES }}
),
-- Each row is judged by the counts of the others, and every level gets a row per class more.
held_out_logs AS (
    SELECT feature, level, is_present, class_size, coalesce(n / nullif(size, 0), 0) AS share,
        sum(size) OVER outcome AS whole, count(*) OVER outcome AS class_count,
        ln(class_count + coalesce(whole * share, 0)) AS log,
        ln(class_count + coalesce(whole * greatest(n - 1, 0) / nullif(size, 0), 0)) AS log_without
    FROM level_cells WINDOW outcome AS (PARTITION BY feature, level, is_present)
),
held_out_divergences AS (
    SELECT feature, sum(divergence) AS held_out
    FROM (
        SELECT feature, sum(class_size) * sum(class_size * share * log_without)
            + sum(class_size * class_size * share * (log - log_without))
            - sum(class_size * share) * sum(class_size * log) AS divergence
        FROM held_out_logs GROUP BY feature, level, is_present)
    GROUP BY feature
),
-- Any other column has one or two parameters in which the classes can differ, and each adds 1/n + 1/m to noise.
corrected_values AS (
    SELECT feature, information_value, greatest(0, CASE
        WHEN held_out IS NOT NULL THEN least(information_value, 2 * held_out / class_pairs)
        ELSE information_value - CASE WHEN type = 'gaussian' AND model_kind <> 'lda' THEN 2 ELSE 1 END
            * 2 * (len(class_names) - 1) * all_rows / class_pairs END) AS corrected
    FROM information_values JOIN described USING (feature) LEFT JOIN held_out_divergences USING (feature),
        settings, class_totals
),
