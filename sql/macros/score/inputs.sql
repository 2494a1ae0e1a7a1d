-- The arguments `model` and `source`, read.
{% include 'score/model.sql' %}
{{ unpack('source', prints_numbers=prints_numbers is defined, as_written=text_columns('model_rows'),
    carries=carries is defined) }},
