-- The segments of `by`, numbered from 1. Segment 0 is the model of all rows.
-- `segment_spellings` gives their names, and the `segment_text` by which the source's rows call each.
{% from 'fit/variants.sql' import LABEL_STEP with context %}
{% set MAX_SEGMENTS = 10000 %}
segment_numbers AS MATERIALIZED (
    SELECT segment_name, row_number() OVER (ORDER BY encode(segment_name) ASC) AS segment
    FROM (SELECT DISTINCT segment_name FROM segment_spellings WHERE segment_name IS NOT NULL)
),
{% call check('segments_checked') %}
    SELECT format('The column "{}" has more than {:,} values, the most segments that by takes. '
        || 'Group its values in a query, or choose another column.', by_name, {{ MAX_SEGMENTS }})
    FROM {{ LABEL_STEP }}, segment_numbers
    WHERE segment = {{ MAX_SEGMENTS + 1 }};
{% endcall %},
segment_list AS MATERIALIZED (
    SELECT list(segment_name ORDER BY segment ASC) AS segment_names FROM segment_numbers, segments_checked
),
{% call small('segment_keys') %}
    SELECT segment_text, segment FROM segment_spellings JOIN segment_numbers USING (segment_name), segments_checked
{% endcall %},
