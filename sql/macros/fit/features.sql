-- `feature_columns`: a feature per column that is used, and for a column of times one per part.
{% from 'fit/cells.sql' import OWN_PLACE %}
{% from 'fit/variants.sql' import HAS_TIMES %}
{% call when(HAS_TIMES) %}
-- Text has an hour if any of its values does.
time_transforms AS (
    SELECT place, unnest(parts) AS transform, generate_subscripts(parts, 1) AS position
    FROM (
        SELECT place, CASE WHEN is_time AND sql_type <> 'DATE' OR place IN (
                SELECT place FROM counted_rows, (SELECT place FROM verdicts WHERE type = 'time' AND NOT is_time)
                WHERE strlen(texts[place]) > 10 AND {{ as_time('texts[place]') }} IS NOT NULL)
            THEN ['hour', 'weekday', 'month'] ELSE ['weekday', 'month'] END AS parts
        FROM verdicts WHERE type = 'time')
),
{% endcall %}
feature_columns AS MATERIALIZED (
    SELECT * REPLACE ({{ counted_type('type') }} AS type), type AS fitted_type, {{ OWN_PLACE }} AS place
    FROM (
        SELECT place AS source_place, name AS column_name, transform, concat_ws('.', name, transform) AS feature,
            type, sql_type, storage, given_edges, row_number() OVER (ORDER BY place ASC, position ASC) AS feature_id,
            CASE type WHEN 'bernoulli' THEN 'boolean' WHEN 'time' THEN 'number' ELSE storage END AS level_storage,
            type = 'gaussian' AND has_block AS in_block
        FROM verdicts
        {% call when(HAS_TIMES) %} LEFT JOIN time_transforms USING (place) {% endcall %}
        {% call unless(HAS_TIMES) %} CROSS JOIN (SELECT NULL::VARCHAR AS transform, 1 AS position) {% endcall %},
        settings WHERE objection IS NULL)
),
