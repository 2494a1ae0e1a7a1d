-- Add up each row's terms, and turn the scores into probabilities. The lists are in the order of the classes.
word_scores AS (
    SELECT row_id, class_id, CASE WHEN type = 'word_presence' AND total < -5e6 THEN -1e200 ELSE total END AS term
    FROM (SELECT row_id, feature_id, type, class_id, {{ steady_sum('term') }} AS total FROM word_terms GROUP BY ALL)
),
class_totals AS (
    SELECT row_id, class_id, {{ steady_sum('term') }} AS total
    FROM (
        SELECT row_id, class_id, 0::DOUBLE AS term FROM row_ids, classes
        {%- for step in ['level_terms', 'word_scores', 'block_scores'] %}
        UNION ALL SELECT row_id, class_id, term FROM {{ step }}
        {%- endfor %}
        UNION ALL SELECT row_id, class_id, list_sum(terms) FROM number_terms)
    GROUP BY ALL
),
row_scores AS (
    -- Sorting each list afterwards is several times faster than an ordered aggregate.
    SELECT row_id, list_select(list(CASE WHEN score < -1e190 THEN '-inf'::DOUBLE ELSE score END),
        list_grade_up(list(class_id))) AS scores
    FROM (
        SELECT row_id, class_id, intercept + temperature * total AS score
        FROM class_totals JOIN classes USING (class_id), settings)
    GROUP BY row_id
),
ranked_scores AS (
    SELECT *, {{ first_maximum('scores', 'highest') }} AS best_id,
        list_transform(scores, lambda score: exp(score - highest)) AS likelihoods
    FROM (SELECT *, list_max(scores) AS highest FROM row_scores)
    WHERE isfinite(highest)
),
-- A row for which every class is impossible has no line.
posterior AS (
    SELECT row_id, scores, best_id, list_transform(likelihoods, lambda e: e / total) AS chances,
        CASE WHEN len(scores) = 2 THEN scores[positive_id] - scores[3 - positive_id]
             ELSE highest - list_max({{ without('scores', 'best_id') }}) END AS odds
    FROM (SELECT *, list_sum(likelihoods) AS total FROM ranked_scores), settings
),
