-- `scorer`: the model as one row of lists, matched to the source's columns. Beside it a row is scored by expressions
-- alone, with no join or aggregate, so the rows keep their order and a filter on the result reaches the source.
--
-- Where the including file sets `segmented`, `parameters` holds a whole model per `segment`, a small integer, and
-- source_rows has a segment too. Where it sets `has_priors`, the macro takes the argument `priors`.
{% from 'score/fragments.sql' import bucket_of, pair_key with context %}
{% include 'score/classes.sql' %}
{% include 'score/features.sql' %}
{% if segmented is defined %}
segment_models AS NOT MATERIALIZED (FROM parameters),
{% else %}
{% include 'score/segments.sql' %}
{% endif %}
segment_numbers AS MATERIALIZED (
    SELECT unnest(range(max(segment)::BIGINT + 1)) AS segment FROM segment_models WHERE statistic = 'intercept'
),
{% if has_priors is defined %}
{% call when('priors IS NOT NULL') %}{% include 'score/priors.sql' %}{% endcall %}
{% endif %}
-- A class that a segment lacks is impossible there.
class_lists AS (
    SELECT count(DISTINCT class_id) AS class_count, range(1, class_count + 1) AS class_numbers,
        list(coalesce(intercept, -1e200)
            {%- if has_priors is defined %}{% call when('priors IS NOT NULL') %}
            + (SELECT shift FROM given_rates WHERE given_rates.class = classes.class)
            {% endcall %}{% endif %} ORDER BY segment ASC, class_id ASC) AS intercepts,
        list(coalesce(block_offset, 0) ORDER BY segment ASC, class_id ASC) AS block_offsets
    FROM segment_numbers CROSS JOIN classes LEFT JOIN (
        SELECT segment, class, max(value) FILTER (statistic = 'intercept') AS intercept,
            max(value) FILTER (statistic = 'offset') AS block_offset
        FROM segment_models WHERE statistic IN ('intercept', 'offset') GROUP BY ALL
    ) USING (segment, class)
),
{% include 'score/numbers.sql' %}
{% include 'score/blocks.sql' %}
{% include 'score/levels.sql' %}
{% include 'score/lookup.sql' %}
scorer AS (
    FROM settings, class_lists, number_lists, block_lists, table_lists, lookup_lists, source_checked,
        (SELECT storages, names AS column_names FROM source_header)
    {%- if segmented is not defined %},
        (SELECT {place: place, storage: storage, level_storage: level_storage} AS segment_reading FROM segment_column)
    {%- endif %}
),
