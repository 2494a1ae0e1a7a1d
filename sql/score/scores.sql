-- From a model and a source to each row's probabilities: the steps that all scoring macros share.
{{ unpack('source') }},
{% include 'score/model.sql' %}
{% include 'score/features.sql' %}
{% include 'score/block.sql' %}
{% include 'score/terms.sql' %}
{% include 'score/posterior.sql' %}
