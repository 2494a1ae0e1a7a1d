-- The rows to count and their labels, with each segment as a part. Part 0 has the rows without a segment.
{% from 'fit/parts.sql' import with_segment with context %}
placed_rows AS NOT MATERIALIZED (
    SELECT row_id, class, w, texts, numbers, segment AS part FROM {{ with_segment('counted_rows') }}
),
placed_labels AS (SELECT class, w, segment AS part FROM {{ with_segment('counted_labels') }}),
