-- `out_of_fold`: each labelled row's class, weight and scores under the model of the other folds of `row_folds`.
{% from 'fit/fragments.sql' import scoped with context %}
{% include 'folds/models.sql' %}
{% call scoped('out_of_fold') %}
    {% include 'folds/scores.sql' %}
    actuals AS (SELECT row_id, class_id, w FROM folded_rows JOIN classes USING (class))
    SELECT row_id, class_id, w, scores FROM actuals JOIN row_scores USING (row_id)
{% endcall %},
