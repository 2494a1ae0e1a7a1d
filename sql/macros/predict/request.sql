-- The arguments that choose the result's columns, checked.
{% from 'predict/columns.sql' import MAX_REASONS, added_columns %}
{% call check('request_checked', after='costs_checked') %}
    {{ unknown_kept() }};

    {% call when('top IS NOT NULL') %}{{ unusable_top() }} UNION ALL{% endcall %}
    {% call when('reasons IS NOT NULL') %}
    SELECT 'reasons must be a whole number from 0 to {{ MAX_REASONS }}. bayes_explain gives the term of every table.'
    FROM arguments WHERE NOT {{ is_whole('reasons', 0) }} OR TRY_CAST(reasons::VARCHAR AS DOUBLE) > {{ MAX_REASONS }}
    UNION ALL
    {% endcall %}
    {{ clashes('(keep IS NULL OR ' ~ is_kept() ~ ')',
        'list_transform(' ~ added_columns() ~ ', lambda pair: concat(prefix, pair[1]))',
        'Set prefix, or list the columns to keep in keep.') }};
{% endcall %},
request AS (
    SELECT request_checked AS is_checked, list_transform(class_names, lambda name: {{ uncollated('name') }}) AS labels
    FROM request_checked, settings
),
