-- Which columns are the label, the weight, the segment and the candidate features.
{% from 'fit/variants.sql' import HAS_SEGMENTS, IS_LIMITED, MAX_COLUMNS %}
mentions AS MATERIALIZED (
    SELECT *, {{ place_of('name') }} AS place
    FROM source_header, (
        SELECT 'target' AS argument, target::VARCHAR AS name FROM arguments
        UNION ALL SELECT 'weight', weight::VARCHAR FROM arguments WHERE weight IS NOT NULL
        {% call when(HAS_SEGMENTS) %} UNION ALL SELECT 'by', "by"::VARCHAR FROM arguments {% endcall %}
        UNION ALL SELECT 'entity', entity::VARCHAR FROM arguments
        WHERE typeof(entity) = 'VARCHAR' AND entity IS NOT NULL
        UNION ALL SELECT 'features', unnest({{ as_list('features') }}) FROM arguments
        UNION ALL SELECT 'exclude', unnest({{ as_list('"exclude"') }}) FROM arguments
        UNION ALL BY NAME SELECT 'types' AS argument, name, type FROM given_types
        UNION ALL BY NAME SELECT 'bins' AS argument, name, edges FROM given_edges
        {% call when(IS_LIMITED) %}
        UNION ALL BY NAME SELECT 'monotone' AS argument, name, direction FROM given_directions
        UNION ALL BY NAME SELECT 'special' AS argument, name, specials FROM given_specials
        {% endcall %}
        {%- if has_folds_argument is defined %}
        UNION ALL BY NAME SELECT 'folds' AS argument, folds::VARCHAR AS name FROM arguments
        WHERE typeof(folds) = 'VARCHAR'
        {%- endif %})
),
roles AS MATERIALIZED (
    SELECT place, source_columns.name, sql_type, storage,
        coalesce(list(argument) FILTER (argument IS NOT NULL), []) AS named_in,
        any_value(edges) AS given_edges,
        coalesce(any_value(type), CASE WHEN any_value(edges) IS NOT NULL THEN 'binned' END) AS given_type,
        storage = 'number' AND regexp_matches(sql_type, 'INT|BIGNUM|,0\)') AS is_integer,
        {{ is_time('sql_type') }} AS is_time, {{ is_nested('sql_type') }} AS is_nested,
        coalesce(given_type = 'set', any_value(is_blend) AND list_has_all(['features'], named_in))
            AND {{ is_list('sql_type') }} AS is_set,
        -- A capital after a small letter starts a word too, as in customerID.
        regexp_extract_all(lower(regexp_replace(source_columns.name, '([a-z0-9])([A-Z])', '\1 \2', 'g')), '[a-z0-9]+')
            AS name_words
    FROM source_columns LEFT JOIN mentions USING (place), raw_settings
    GROUP BY place, source_columns.name, sql_type, storage
),
{% call check('columns_checked', after='validation_checked' if has_folds_argument is defined else 'options_checked') %}
    SELECT format('The source has no column "{}", which {} names. Its columns are {}.',
        coalesce(name, 'NULL'), argument, {{ listed('names') }})
    FROM mentions WHERE place IS NULL;

    SELECT format('Column "{}" is named in both {} and {}. Take it out of one.', names[place], one.argument, other)
    FROM mentions AS one JOIN (SELECT place, argument AS other FROM mentions) USING (place)
    WHERE one.argument IN ('target', 'weight', 'by', 'folds') AND other IN ('features', 'types', 'bins')
        OR one.argument = 'exclude' AND other IN ('types', 'bins')
        OR one.argument = 'target' AND other IN ('weight', 'by', 'folds', 'entity')
        OR one.argument = 'weight' AND other = 'by';

    SELECT format('Column "{}" has a type or edges, but is not in features. Add it there.', name)
    FROM roles, arguments
    WHERE features IS NOT NULL AND given_type IS NOT NULL AND NOT list_contains(named_in, 'features');

    SELECT format('Column "{}" has edges in bins, so its type must be binned, not {}.', name, given_type)
    FROM roles WHERE given_edges IS NOT NULL AND given_type <> 'binned';

    SELECT format('Column "{}" holds {}, which a model cannot use. Cast it to a number or to text{}.', name, sql_type,
        CASE WHEN {{ is_list('sql_type') }} THEN ', or for a feature give it the type set' ELSE '' END)
    FROM roles
    WHERE is_nested AND NOT is_set
        AND list_has_any(named_in, ['target', 'weight', 'by', 'features', 'types', 'bins', 'folds', 'entity']);

    SELECT format('Column "{}" holds dates or times. Turn it into a number first, or give it the type time.', name)
    FROM roles WHERE is_time AND given_type IN {{ NUMBER_TYPES }};
{% endcall %},
label_column AS MATERIALIZED (
    SELECT place AS label_place, name AS label_name, storage AS label_storage, storage AS source_storage,
        CASE WHEN regexp_full_match(sql_type,
            'BOOLEAN|(TINY|SMALL|BIG)INT|INTEGER|FLOAT|DOUBLE|DECIMAL.*|DATE|TIMESTAMP|UUID')
                 THEN sql_type
             WHEN sql_type IN ('UTINYINT', 'USMALLINT', 'UINTEGER') THEN 'BIGINT'
             WHEN sql_type IN ('UBIGINT', 'HUGEINT', 'UHUGEINT', 'BIGNUM') THEN 'DECIMAL(38,0)'
             WHEN sql_type IN ('TIMESTAMP_S', 'TIMESTAMP_MS', 'TIMESTAMP_NS') THEN 'TIMESTAMP'
             ELSE 'VARCHAR' END AS label_type,
        (SELECT any_value(place) FROM mentions WHERE argument = 'weight') AS weight_place,
        (SELECT any_value(names[place]) FROM mentions WHERE argument = 'weight') AS weight_name
        {% call when(HAS_SEGMENTS) %}, segment_column.* {% endcall %}
    FROM roles, columns_checked
    {% call when(HAS_SEGMENTS) %}, (
        SELECT place AS by_place, name AS by_name, storage AS by_storage FROM roles WHERE list_contains(named_in, 'by')
    ) AS segment_column
    {% endcall %}
    WHERE list_contains(named_in, 'target')
),
-- The other columns, with the reason if one is left out whatever its values. A type such as JSON is read as text
-- only where an argument names the column.
other_columns AS MATERIALIZED (
    SELECT roles.*, list_has_any(named_in, ['features', 'types', 'bins', 'monotone', 'special']) AS is_wanted,
    CASE
        WHEN list_has_any(named_in, ['exclude', 'folds'])
            OR features IS NOT NULL AND NOT list_contains(named_in, 'features') THEN 'excluded'
        WHEN is_nested AND NOT is_set OR storage = 'text' AND NOT is_time AND NOT is_wanted
            AND NOT regexp_matches(sql_type, '^(VARCHAR|UUID|ENUM|"?NULL)') THEN 'nested or binary values'
        END AS exclusion
    FROM roles, arguments, columns_checked WHERE NOT list_has_any(named_in, ['target', 'weight', 'by'])
),
{% call check('width_checked') %}
    SELECT format('A model takes at most {:,} columns, but the source has {:,}. Give a query that selects fewer.',
        {{ MAX_COLUMNS }}, count(*))
    FROM other_columns WHERE exclusion IS DISTINCT FROM 'excluded' HAVING count(*) > {{ MAX_COLUMNS }};
{% endcall %},
candidates AS MATERIALIZED (SELECT other_columns.* FROM other_columns, width_checked WHERE exclusion IS NULL),
