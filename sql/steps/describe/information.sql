-- How far the model trusts a column's naive Bayes term. Only a blend has a weight for that.
trusts AS (
    SELECT feature, COALESCE(own.value, 1) AS trust
    FROM described
    LEFT JOIN (SELECT feature, value FROM parameters WHERE statistic = 'term_weight' AND level = 'own') AS own USING (feature)
),
-- How each feature alone is distributed in each class. A blend stores its logs and rates with that weight in them.
distributions AS (
    SELECT feature, type, statistic, level, class,
        CASE WHEN statistic IN ('location', 'variance') THEN value ELSE value / NULLIF(trust, 0) END AS value
    FROM (
        SELECT statistic, feature, level, class, value FROM parameters
        UNION ALL SELECT statistic, feature, level, class, value FROM naive_parameters
    ) AS stored JOIN described USING (feature) JOIN trusts USING (feature) CROSS JOIN model_facts
    WHERE statistic IN ('log_probability', 'rate', 'location', 'variance') AND kind_name <> 'scorecard'
),
-- For each outcome, such as a level: how much of it a row of each class has, and the log that each unit adds.
naive_outcomes AS (
    SELECT feature, 'has' AS part, level, class, EXP(value) AS amount, value AS log
    FROM distributions WHERE statistic = 'log_probability' AND type NOT IN ('text', 'multinomial')
    UNION ALL
    SELECT feature, 'lacks', level, class, 1 - EXP(value), LN(GREATEST(1 - EXP(value), 1e-300))
    FROM distributions WHERE statistic = 'log_probability' AND type = 'word_presence'
    UNION ALL
    SELECT feature, 'has', level, class, value, LN(GREATEST(value, 1e-300)) FROM distributions WHERE statistic = 'rate'
    UNION ALL
    SELECT feature, 'has', level, class, COALESCE(total / NULLIF(filled, 0), 0), value
    FROM (
        SELECT feature, COALESCE(level, '') AS level, class, value FROM distributions
        WHERE statistic = 'log_probability' AND type IN ('text', 'multinomial')
    ) AS logs
    LEFT JOIN (
        SELECT feature, COALESCE(level, '') AS level, class, value AS total FROM parameters
        WHERE statistic IN ('occurrences', 'sum')
    ) AS totals USING (feature, level, class)
    LEFT JOIN (
        SELECT feature, class, value AS filled FROM parameters WHERE statistic = 'count' AND level IS NULL
    ) AS sizes USING (feature, class)
),
-- In a blend's blocks, an outcome is a number or a product of two. Each of the two is credited with half.
block_outcomes AS (
    SELECT CASE side WHEN 1 THEN terms.feature ELSE COALESCE(terms.feature2, terms.feature) END AS feature,
        CONCAT_WS(' ', terms.statistic, side, terms.feature) AS part, terms.feature2 AS level, class,
        COALESCE(sums.value, 0) / class_size AS amount, terms.value / 2 AS log
    FROM parameters AS terms JOIN class_sizes USING (class)
    LEFT JOIN (SELECT * FROM parameters WHERE statistic IN ('block_sum', 'block_product')) AS sums
        ON sums.feature = terms.feature AND sums.class = terms.class AND sums.feature2 IS NOT DISTINCT FROM terms.feature2
    CROSS JOIN (SELECT 1 AS side UNION ALL SELECT 2) AS sides
    WHERE terms.statistic IN ('pooled_term', 'class_term') AND terms.feature IS NOT NULL
),
-- All the outcomes. A scorecard's are its own lines, and a blend's have the logs that it scores by.
term_outcomes AS (
    SELECT feature, part, level, class, amount, trust * GREATEST(log, -50) AS log
    FROM naive_outcomes JOIN trusts USING (feature)
    UNION ALL
    SELECT CONCAT_WS(' ' || CHR(215) || ' ', feature, feature2), 'line', CONCAT_WS(' ', line, line2), class, share, LN(share)
    FROM card_cells WHERE share IS NOT NULL
    UNION ALL
    SELECT feature, 'table', level, class, n / class_size, weight
    FROM weight_cells JOIN class_sizes USING (class) CROSS JOIN model_facts WHERE kind_name = 'blend'
    UNION ALL
    SELECT feature, part, level, class, amount, log FROM block_outcomes
),
-- The normal distribution of each gaussian column in each class.
normals AS (
    SELECT feature, class_size, MAX(CASE WHEN statistic = 'location' THEN value END) AS mean,
        MAX(CASE WHEN statistic = 'variance' THEN value END) AS variance
    FROM distributions JOIN class_sizes USING (class) WHERE type = 'gaussian' GROUP BY feature, class, class_size
),
-- The evidence that a row gives for its own class k against another, l, summed over the pairs of rows:
-- n(k) n(l) amount(k) (log(k) - log(l)). Of two normals it is their Kullback-Leibler divergence, whose log of the
-- variances cancels over the two orders.
divergences AS (
    SELECT feature, SUM(class_size) * SUM(class_size * amount * log)
        - SUM(class_size * amount) * SUM(class_size * log) AS divergence
    FROM term_outcomes JOIN class_sizes USING (class) GROUP BY feature, part, level
    UNION ALL
    SELECT feature, trust * one.class_size * other.class_size
        * ((one.variance + POWER(one.mean - other.mean, 2)) / NULLIF(other.variance, 0) - 1) / 2
    FROM normals AS one JOIN normals AS other USING (feature) JOIN trusts USING (feature)
),
-- The pairs of rows of two different classes.
class_totals AS (
    SELECT COUNT(*) AS class_count, SUM(class_size) AS all_rows,
        POWER(SUM(class_size), 2) - SUM(class_size * class_size) AS class_pairs
    FROM class_sizes
),
-- The information value is that evidence on average, doubled. Of two classes, it is what lenders call so.
information_values AS (
    SELECT feature, GREATEST(COALESCE(2 * SUM(divergence) / class_pairs, 0), 0) AS information_value
    FROM divergences CROSS JOIN class_totals GROUP BY feature, class_pairs
)
