-- The rows of "What logistic and scorecard store", but for the intercepts, which a calibration changes.
class_weights AS MATERIALIZED (
    -- Of two classes the first has zeros, and of more the weights sum to zero.
    SELECT cell, class_id, class,
        CASE WHEN class_count = 2 THEN coalesce(weight, 0)
            ELSE weight - sum(weight) OVER (PARTITION BY cell) / class_count END AS weight
    FROM (SELECT cell FROM design_cells UNION ALL SELECT 1) CROSS JOIN classes
    LEFT JOIN (FROM fitted_weights WHERE fit = 0) USING (cell, class_id), training_size
),
model_means AS MATERIALIZED (FROM column_means WHERE fit = 0),
-- By Bayes' rule, other priors than the classes' shares change only the intercepts.
prior_shifts AS MATERIALIZED (
    SELECT class_id,
        CASE prior_rule WHEN 'learned' THEN 0 ELSE {{ safe_ln('prior * whole_weight / class_size') }} END AS shift
    FROM class_priors, training_size, settings
),
intercepts AS (
    SELECT class, class_id, weight + shift + coalesce(means, 0) AS intercept
    FROM class_weights JOIN prior_shifts USING (class_id)
    LEFT JOIN (SELECT class_id, sum(column_mean ORDER BY place ASC) AS means FROM model_means GROUP BY ALL)
        USING (class_id)
    {% call when(IS_LOGISTIC) %} CROSS JOIN optimum_checked {% endcall %}
    WHERE cell = 1
),
-- A cell that no row is in has no weight, but a scorecard keeps all its bins.
stored_cells AS MATERIALIZED (
    SELECT cell, place, feature, form, level, class_id, class, weight - coalesce(column_mean, 0) AS weight
    FROM class_weights JOIN design_cells USING (cell) LEFT JOIN model_means USING (place, class_id), settings
    WHERE cell IN (SELECT cell FROM cell_means) OR form = 'number' AND level = ''
        OR model_kind = 'scorecard' AND form = 'bins' AND level <> '(missing)'
),
{% call unless(IS_LOGISTIC) %}
-- The card's bin for each cell of numbers. Within limits, neighbours of one weight are one bin.
card_bins AS MATERIALIZED (
    SELECT cell, feature, edges[bin] AS low, is_first, level AS fine_level,
        CASE WHEN bin IS NULL THEN level
            ELSE (sum(is_first::INTEGER) OVER (PARTITION BY place ORDER BY bin ASC NULLS LAST) - 1)::VARCHAR END
                AS level
    FROM (
        SELECT *, true
            {% call when(IS_LIMITED) %}
            AND (directions IS NULL
                OR weights IS DISTINCT FROM lag(weights) OVER (PARTITION BY place ORDER BY bin ASC NULLS LAST))
            {% endcall %} AS is_first
        FROM (SELECT cell, list(weight ORDER BY class_id ASC) AS weights FROM stored_cells GROUP BY cell)
        JOIN design_cells USING (cell) JOIN design_columns USING (place, feature, form) WHERE form = 'bins')
),
card_lines AS MATERIALIZED (
    SELECT card_bins.feature, card_bins.level, class, any_value(weight) AS weight,
        coalesce(sum(n ORDER BY cell ASC), 0) AS n
    FROM stored_cells JOIN card_bins USING (cell) LEFT JOIN cell_counts USING (cell, class_id) GROUP BY ALL
),
{% endcall %}
learned_rows AS (
    SELECT 'weight' AS statistic, feature, level, class, weight AS value FROM stored_cells, settings
    WHERE form IN ('levels', 'words') OR form = 'bins' AND model_kind = 'logistic'
    {% call when(IS_LOGISTIC) %}
    UNION ALL BY NAME FROM edge_rows
    UNION ALL BY NAME FROM counted
    UNION ALL BY NAME
    SELECT 'missing_weight' AS statistic, feature, class, weight AS value
    FROM stored_cells WHERE form = 'number' AND level <> ''
    UNION ALL BY NAME
    SELECT 'coefficient' AS statistic, feature, class, coalesce(weight / nullif(deviation, 0), 0) AS value
    FROM stored_cells JOIN number_scales USING (place) WHERE level = ''
    UNION ALL BY NAME
    SELECT unnest(['origin', 'limit']) AS statistic, feature, unnest([origin, abs(origin) + 1e12 * deviation]) AS value
    FROM number_scales JOIN design_columns USING (place)
    {% endcall %}
    {% call unless(IS_LOGISTIC) %}
    UNION ALL BY NAME
    SELECT 'edge' AS statistic, feature, level, low AS value FROM card_bins WHERE is_first
    UNION ALL BY NAME
    SELECT unnest(['weight', 'bin_rows']) AS statistic, feature, level, class, unnest([weight, n]) AS value
    FROM card_lines
    -- A binned column was counted by the bins that it had before they were merged.
    UNION ALL BY NAME
    SELECT statistic, counted.feature, coalesce(card_bins.level, counted.level) AS level, feature2, class,
        sum(value ORDER BY value ASC) AS value
    FROM counted LEFT JOIN card_bins ON statistic = 'count' AND card_bins.feature = counted.feature
        AND fine_level = counted.level
    GROUP BY ALL
    {% call when(IS_LIMITED) %}
    UNION ALL BY NAME SELECT 'special' AS statistic, feature, spelling AS level, x AS value FROM special_values
    UNION ALL BY NAME
    SELECT 'level_group' AS statistic, feature, level, run AS value
    FROM cell_runs JOIN design_cells USING (place, cell) SEMI JOIN cell_means USING (cell)
    WHERE form = 'levels' QUALIFY count(*) OVER (PARTITION BY place) > max(run) OVER (PARTITION BY place) + 1
    {% endcall %}
    {% endcall %}
),
