-- `card`: the scale that the argument `points` asks for, and the safest term in each of a scorecard's tables.
given_scale AS MATERIALIZED (
    SELECT points IS NULL OR points::VARCHAR IN ('true', 'false') OR settings IS NOT NULL AS is_readable,
        list_filter(map_keys(settings), lambda name: name NOT IN ('base', 'odds', 'double')) AS unknown_names,
        {%- for name, column, usual in [('base', 'base_points', 600), ('odds', 'base_odds', 50),
            ('double', 'doubling', 20)] %}
        CASE WHEN map_contains(settings, '{{ name }}') THEN TRY_CAST(settings['{{ name }}'] AS DOUBLE)
            ELSE {{ usual }} END AS {{ column }},
        {%- endfor %}
    FROM (SELECT points, {{ as_map('points') }} AS settings FROM arguments)
),
{% include 'points/scale.sql' %}
{% call check('points_checked', after='card_checked') %}
    SELECT 'points must be true, or have some of base, odds and double, as in {base: 600, odds: 50, double: 20}.'
    FROM given_scale WHERE NOT is_readable OR len(unknown_names) > 0;
{% endcall %},
card AS (
    FROM scale, points_checked, (
        SELECT list({title: title, position: table_id, safest: safest} ORDER BY table_number ASC) AS card_tables
        FROM (
            SELECT table_number, table_id, concat_ws({{ TIMES }}, own.feature, own.feature2) AS title,
                min(CASE positive_id WHEN 2 THEN term ELSE -term END) AS safest
            FROM lookup_tables AS own JOIN table_weights ON own.feature = table_weights.feature
                AND own.feature2 IS NOT DISTINCT FROM table_weights.feature2, settings
            WHERE class = class_names[2] GROUP BY ALL))
),
