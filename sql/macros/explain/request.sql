-- The arguments of bayes_explain, checked, and the classes that they name.
{{ class_keys('classes') }},
class_mentions AS (
    {{ class_argument('for_class') }}
    UNION ALL {{ class_argument('against_class') }}
),
named_classes AS MATERIALIZED (
    SELECT argument, spelled, class_id FROM {{ with_class('class_mentions') }} LEFT JOIN classes USING (class)
),
{% call check('request_checked', after='source_checked') %}
    SELECT 'top must be a whole number, 0 or more.'
    FROM arguments WHERE top IS NOT NULL AND NOT {{ is_whole('top', 0) }};

    SELECT format('{} names "{}", which is not a class. The classes are {}.', argument, spelled,
        {{ listed('class_names') }})
    FROM named_classes, settings WHERE class_id IS NULL;

    SELECT 'for_class and against_class name the same class. Give two different ones.'
    FROM named_classes GROUP BY class_id HAVING count(*) > 1;

    {{ unknown_kept() }};

    {{ clashes(is_kept(), "['row', 'term', 'value', 'evidence']", 'Rename it, or take it out of keep.') }};
{% endcall %},
given_classes AS (
    SELECT max(class_id) FILTER (argument = 'for_class') AS given_for,
        max(class_id) FILTER (argument = 'against_class') AS given_against
    FROM named_classes
),
-- `term_names`: the feature of each of the scorer's tables, and where each feature's value is in a row.
term_names AS (
    FROM (SELECT list(table_id ORDER BY table_number ASC) AS table_ids FROM lookup_tables),
        (SELECT list({place: place, transform: transform} ORDER BY feature_id ASC) AS cells FROM feature_columns)
),
