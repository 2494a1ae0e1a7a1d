-- From `estimates` to `weighted_estimates`, by the `learned_weights` (fit, term_id, weight) and `learned_biases`
-- (fit, class, bias). A term is linear in its parameters, and the tables of one column fold into one.
{% from 'fit/parts.sql' import FOLD, INNER with context %}
{% from 'fit/variants.sql' import planned_if, planned_unless, IS_BLEND with context %}
{% call planned_unless(IS_BLEND) %}
weighted_estimates AS NOT MATERIALIZED (SELECT * EXCLUDE (term_id) FROM estimates),
{% endcall %}
{% call planned_if(IS_BLEND) %}
gap_levels AS (
    SELECT feature, {{ missing_level('level', 'true') }} AS gap_level FROM estimates WHERE statistic = 'weight'
    GROUP BY ALL
),
weighted_estimates AS MATERIALIZED (
    SELECT segment, statistic, feature, level, feature2, estimates.class, value + coalesce(bias, 0) AS value
    FROM estimates LEFT JOIN learned_biases AS learned
        ON fit = segment // {{ FOLD }} AND learned.class = estimates.class AND statistic = 'intercept'
    WHERE term_id IS NULL AND segment < {{ INNER }}
    UNION ALL
    SELECT segment, statistic, feature, CASE statistic WHEN 'weight' THEN coalesce(level, gap_level) ELSE level END,
        feature2, class,
        sum(CASE WHEN statistic IN ('location', 'variance', 'limit') THEN value ELSE weight * value END
            ORDER BY term_id ASC)
    FROM (SELECT *, segment // {{ FOLD }} AS fit FROM estimates) JOIN learned_weights USING (fit, term_id)
    LEFT JOIN gap_levels USING (feature)
    WHERE weight > 0 OR statistic NOT IN ('pooled_term', 'pooled_floor', 'class_term', 'class_floor')
    GROUP BY ALL
),
{% endcall %}
