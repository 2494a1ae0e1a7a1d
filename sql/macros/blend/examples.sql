-- What a blend learns from: `examples`, each a sampled row in one inner fold of one fit, and `example_terms`, the
-- terms that the row gets from the model that has not counted it. See weights.sql.
{% from 'fit/cells.sql' import counted_level, feature_words with context %}
{% from 'fit/parts.sql' import FOLD, INNER with context %}
held_estimates AS NOT MATERIALIZED (FROM estimates WHERE segment >= {{ INNER }}),
held_priors AS MATERIALIZED (
    SELECT segment, list(ln(share) ORDER BY class_id ASC) AS offsets
    FROM (
        SELECT segment, class_id, coalesce(value, 0.5) / sum(value) OVER (PARTITION BY segment) AS share
        FROM (SELECT DISTINCT segment FROM held_estimates WHERE statistic = 'count') CROSS JOIN classes
        LEFT JOIN (FROM held_estimates WHERE statistic = 'count') USING (segment, class))
    GROUP BY segment
),
-- A segment without a model of its own takes the model of all rows.
held_examples AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY fit ASC, class_id ASC, lot ASC, held ASC) AS example, fit, row_id, class_id,
        u * share AS u, seen * share AS seen, coalesce(own.segment, whole.segment) AS segment,
        coalesce(own.offsets, whole.offsets) AS offsets
    FROM sampled_rows JOIN inner_shares USING (row_id) JOIN classes USING (class)
    JOIN training_folds ON fold = part // {{ FOLD }}
    JOIN held_priors AS whole ON whole.segment = {{ FOLD }} * fit + {{ INNER }} * held
    LEFT JOIN held_priors AS own ON own.segment = whole.segment + part % {{ FOLD }}
),
-- Unequal weights tell less than their sum: Kish's effective number of rows.
effective_sizes AS MATERIALIZED (
    SELECT fit, any_value(whole) AS whole, 1 / sum(pow(u / whole, 2) / seen ORDER BY example ASC) AS n
    FROM held_examples
    JOIN (SELECT fit, sum(u ORDER BY example ASC) AS whole FROM held_examples GROUP BY fit) USING (fit)
    GROUP BY fit
),
examples AS (
    SELECT example, fit, class_id, u / whole * n AS u, offsets FROM held_examples JOIN effective_sizes USING (fit)
),
sampled_values AS NOT MATERIALIZED (
    SELECT *, {{ as_level() }} AS level, {{ as_number() }} AS x
    FROM (
        SELECT * EXCLUDE (texts, numbers), texts[source_place] AS text, numbers[source_place] AS number
        FROM (SELECT row_id, texts, numbers FROM sampled_rows), feature_columns)
),
-- A table's term is looked up by the row's level, which is NULL for a gap.
sampled_levels AS (
    SELECT row_id, feature_id, CASE WHEN edges IS NULL THEN {{ counted_level() }} ELSE {{ as_bin('x', 'edges') }} END
        AS counted_as
    FROM sampled_values LEFT JOIN (SELECT feature_id, edges FROM bin_edges) USING (feature_id)
),
table_lines AS (
    SELECT segment, term_id, feature_id, level, list(value) AS terms, list(class_id) AS class_ids
    FROM held_estimates JOIN classes USING (class) JOIN blend_terms USING (term_id) WHERE statistic = 'weight'
    GROUP BY segment, term_id, feature_id, level
),
example_tables AS (
    SELECT example, term_id, xs
    FROM held_examples JOIN sampled_levels USING (row_id)
    JOIN (SELECT *, list_select(terms, list_grade_up(class_ids, 'ASC', 'NULLS LAST')) AS xs FROM table_lines) AS line
        ON line.segment = held_examples.segment AND line.feature_id = sampled_levels.feature_id
            AND line.level IS NOT DISTINCT FROM counted_as
),
-- The naive Bayes terms. With d = x − centre, a number or a word adds constant + (slope − curvature · d) · d.
own_formulas AS (
    SELECT segment, term_id, feature_id, coalesce(level, '') AS word, class_id,
        {%- for name, value in [
            ('constant', "CASE WHEN statistic = 'rate' THEN -value WHEN statistic IN ('log_normaliser', 'log_absence',
                'log_odds') OR statistic = 'log_probability' AND type = 'text' THEN value END"),
            ('slope', "CASE WHEN statistic = 'log_rate' OR type = 'multinomial' THEN value END"),
            ('curvature', "CASE statistic WHEN 'curvature' THEN value END"),
            ('centre', "CASE statistic WHEN 'location' THEN value END")] %}
        coalesce(max({{ value }}), 0) AS {{ name }},
        {%- endfor %}
    FROM held_estimates JOIN classes USING (class) JOIN blend_terms USING (term_id)
    JOIN feature_columns USING (feature_id)
    WHERE term = 'own' GROUP BY ALL
),
own_values AS (
    SELECT row_id, feature_id, '' AS word, x FROM sampled_values
    WHERE type IN {{ SUMMED_TYPES }} AND fitted_type <> 'number' AND x IS NOT NULL
    UNION ALL
    SELECT row_id, feature_id, unnest(CASE WHEN type = 'text' THEN words ELSE list_distinct(words) || [''] END), 0
    FROM (SELECT *, {{ feature_words('level') }} AS words FROM sampled_values, settings WHERE type IN {{ WORD_TYPES }})
    WHERE words IS NOT NULL
),
example_owns AS (
    SELECT example, term_id, list(total ORDER BY class_id ASC) AS xs
    FROM (
        SELECT example, term_id, class_id, {{ steady_sum('term') }} AS total
        FROM (
            SELECT example, term_id, own_formulas.class_id,
                greatest(constant + (slope - curvature * (x - centre)) * (x - centre), -1e100) AS term
            FROM held_examples JOIN own_values USING (row_id) JOIN own_formulas USING (segment, feature_id, word))
        GROUP BY example, term_id, class_id)
    GROUP BY example, term_id
),
block_numbers AS (FROM blend_numbers WHERE centre IS NOT NULL),
{{ block_polynomials('held_estimates') }},
example_blocks AS (
    SELECT example, term_id, CASE term WHEN 'pooled' THEN {{ floored('pooled_scores', 'pooled_floor') }}
        ELSE {{ floored('class_scores', 'class_floor') }} END AS xs
    FROM (
        SELECT example, pooled_floor, class_floor, {{ pooled_scores('pooled') }} AS pooled_scores,
            {{ per_class_scores('per_class') }} AS class_scores
        FROM held_examples JOIN block_polynomials USING (segment) JOIN (
            SELECT row_id, {{ standardised(numbers_at('places', 'are_numbers')) }} AS zs
            FROM sampled_rows, number_plan) USING (row_id)
    ), blend_terms WHERE feature_id IS NULL
),
example_terms AS (FROM example_tables UNION ALL FROM example_owns UNION ALL FROM example_blocks),
