-- From each row's scores to its probabilities. They are NULL in a row for which every class is impossible.
ranked_scores AS (
    SELECT *, {{ first_maximum('scores', 'highest') }} AS best_id,
        CASE WHEN highest IS NOT NULL THEN list_transform(scores, lambda score: exp(score - highest)) END AS likelihoods
    FROM (SELECT *, nullif(list_max(scores), '-inf'::DOUBLE) AS highest FROM row_scores)
),
posterior AS (
    SELECT *, list_transform(likelihoods, lambda e: e / total) AS chances,
        CASE WHEN highest IS NULL THEN NULL WHEN class_count = 2 THEN scores[positive_id] - scores[3 - positive_id]
             ELSE highest - list_max({{ without('scores', 'best_id') }}) END AS log_odds
    FROM (SELECT *, list_sum(likelihoods) AS total FROM ranked_scores)
),
