-- From `parameters` and an unpacked source to `row_scores`: each row with its `scores`, in the order of the classes.
{% include 'score/scorer.sql' %}
{{ constants('row_constants', 'scorer') }},
{% include 'score/terms.sql' %}
