-- From a source and the options to a spec: the features and their types, the rows to learn from, and their classes.
{% from 'fit/variants.sql' import HAS_SEGMENTS %}
{% include 'fit/options.sql' %}
{% include 'fit/columns.sql' %}
{% include 'fit/labels.sql' %}
{% include 'fit/identifiers.sql' %}
{% include 'fit/inference.sql' %}
{% include 'fit/features.sql' %}
{% include 'fit/entity.sql' %}
{% include 'fit/survey.sql' %}
{% include 'fit/complete_rows.sql' %}
{% include 'fit/classes.sql' %}
{% call when(HAS_SEGMENTS) %}
segment_spellings AS (SELECT DISTINCT segment_text, segment_text AS segment_name FROM counted_labels, classes_checked),
{% include 'fit/segments.sql' %}
{% endcall %}
{% call unless(HAS_SEGMENTS) %}
segment_list AS (SELECT []::VARCHAR[] AS segment_names),
{% endcall %}
{% include 'fit/request.sql' %}
