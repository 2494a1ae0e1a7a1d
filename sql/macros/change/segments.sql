-- The model's segments and the source's, whose values are spelled as the model spells them.
{% from 'change/fragments.sql' import spellings %}
{% from 'fit/cells.sql' import as_stored, is_gap with context %}
stored_segments AS MATERIALIZED (SELECT DISTINCT level2 AS segment_name FROM model_rows WHERE level2 IS NOT NULL),
segment_storages AS MATERIALIZED (
    SELECT by_name, by_storage AS storage, text AS fitted_storage
    FROM label_column JOIN model_rows ON statistic = 'storage' AND feature = by_name
),
segment_spellings AS MATERIALIZED (
    SELECT segment_text, coalesce(spelling, {{ as_stored('segment_text', 'storage', 'fitted_storage') }})
        AS segment_name
    FROM (SELECT DISTINCT segment_text FROM counted_labels) LEFT JOIN (
        {{ spellings("(
            SELECT 0 AS feature_id, segment_name AS level, storage FROM stored_segments, segment_storages
            WHERE fitted_storage = 'text')") }}
    ) ON match_key = segment_text, segment_storages
    UNION ALL BY NAME FROM stored_segments
),
{% call check('spellings_checked', after='labels_checked') %}
    SELECT format('The segments of "{}" in the model are {}s, and "{}" is not one. Clean it, or fit again.', by_name,
        fitted_storage, segment_text)
    FROM segment_spellings, segment_storages WHERE segment_name IS NULL AND NOT {{ is_gap('segment_text') }};
{% endcall %},
{% include 'fit/segments.sql' %}
