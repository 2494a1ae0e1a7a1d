-- What max_bins, min_bin, monotone and special ask of each column of a scorecard.
directed_columns AS MATERIALIZED (
    SELECT place, direction FROM mentions WHERE argument = 'monotone'
    UNION ALL
    SELECT place, 'auto' FROM feature_columns, settings WHERE all_are_monotone AND type IN {{ NUMBER_TYPES }}
),
{% call check('limits_checked', after='learner_checked') %}
    SELECT format('monotone is for two classes, and the target has {}. Leave it out.', class_count)
    FROM training_size, arguments WHERE monotone IS NOT NULL AND class_count > 2;

    SELECT format('{} is for features that are numbers, and "{}" is {}. Take it out there, or change its type.',
        argument, name, coalesce(feature_columns.type, 'not a feature'))
    FROM mentions LEFT JOIN feature_columns USING (place)
    WHERE argument IN ('monotone', 'special') AND coalesce(feature_columns.type, '') NOT IN {{ NUMBER_TYPES }};
{% endcall %},
special_values AS MATERIALIZED (
    SELECT place, feature, x, {{ number_level('x') }} AS spelling, '[' || spelling || ']' AS special_level
    FROM (SELECT DISTINCT place, x + 0 AS x FROM (SELECT place, unnest(specials) AS x FROM mentions))
    JOIN feature_columns USING (place)
),
-- `directions` are the ways in which the second class's weight may go, where 0 is both. A free column has none.
column_limits AS MATERIALIZED (
    SELECT place, coalesce(specials, []) AS specials,
        CASE WHEN direction = 'auto' THEN [-1, 1] WHEN direction = 'up' THEN [up] WHEN direction = 'down' THEN [-up]
            WHEN type NOT IN {{ WORD_TYPES }} AND coalesce(most_bins, least_share) IS NOT NULL THEN [0]
        END AS directions
    FROM feature_columns LEFT JOIN directed_columns USING (place)
    LEFT JOIN (SELECT place, list(x) AS specials FROM special_values GROUP BY place) USING (place),
    settings, limits_checked, (
        SELECT CASE WHEN min(class_id) = 1 THEN -1 ELSE 1 END AS up
        FROM named_classes JOIN classes USING (class) WHERE argument = 'positive')
),
