-- `out_of_fold`: each labelled row's class, weight and scores under the model of the other folds of `row_folds`.
{% call scoped('out_of_fold') %}
    {% include 'folds/models.sql' %}
    {% call scoped('fold_scores') %}
        {% include 'folds/scores.sql' %}
        actuals AS (SELECT row_id, class_id, w FROM counted_labels JOIN classes USING (class))
        SELECT class_id, w, scores FROM actuals JOIN row_scores USING (row_id)
    {% endcall %}
    FROM fold_scores
{% endcall %},
