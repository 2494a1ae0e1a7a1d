-- `block_lists`: how a blend standardises the numbers of its blocks, and each segment's polynomials.
block_numbers AS MATERIALIZED (
    SELECT feature, feature_id, place,
        {%- for name in ['low', 'centre', 'high'] %}
        max(value) FILTER (statistic = '{{ name }}') AS {{ name }},
        {%- endfor %}
    FROM parameters JOIN feature_columns USING (feature) WHERE statistic IN ('low', 'centre', 'high')
    GROUP BY feature, feature_id, place
),
{{ block_polynomials('segment_models') }},
block_lists AS (
    FROM ({{ block_scales('block_numbers') }}), (
        SELECT {% for name in ['pooled', 'per_class', 'pooled_floor', 'class_floor'] %}
            list({{ name }} ORDER BY segment ASC) AS {{ name }}_by_segment,
            {%- endfor %}
        FROM block_polynomials)
),
