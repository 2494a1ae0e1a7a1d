-- From a model and a source to each row's probabilities: the steps that all scoring macros share.
row_ids AS NOT MATERIALIZED (SELECT {{ ROW_ID }} AS row_id FROM "sqlbayes source"),
{% include 'score/model.sql' %}
{% include 'score/features.sql' %}
{% include 'score/levels.sql' %}
{% include 'score/words.sql' %}
{% include 'score/numbers.sql' %}
{% include 'score/block.sql' %}
{% include 'score/posterior.sql' %}
