-- `fold_models`: for each fold, the model of the other folds, or going forward of the earlier ones.
-- A `part` is one fold of one segment of `by`, and is counted once. The model that scores it has its number.
{% from 'fit/fragments.sql' import fittable, scoped, with_segment, HAS_SEGMENTS with context %}
{% set SLOTS = 256 %}
{% set PART = SLOTS ~ ' * segment + fold' %}
{% set is_pooled = 'segment < ' ~ SLOTS %}
{% set is_forward = is_forward | default('false') %}
folded_rows AS MATERIALIZED (
    SELECT row_id, class, w, texts, numbers, fold, {{ PART }} AS part
    FROM {{ with_segment('labelled_rows') }} JOIN row_folds USING (row_id)
),
{% call scoped('fold_models') %}
    parted_rows AS NOT MATERIALIZED (FROM folded_rows ANTI JOIN incomplete_rows USING (row_id)),
    part_totals AS MATERIALIZED (
        SELECT {{ PART }} AS part, 'count' AS statistic, class, fsum(w) AS value
        FROM {{ with_segment('counted_labels') }} JOIN row_folds USING (row_id) GROUP BY part, class
    ),
    {% include 'fit/tally.sql' %}
    {% include 'fit/givens.sql' %}
    segments AS MATERIALIZED (
        SELECT DISTINCT unnest([fold, part]) AS segment, fold FROM folded_rows WHERE fold > ({{ is_forward }})::INTEGER
    ),
    sums AS MATERIALIZED (
        SELECT segment, part, 1e0 AS factor
        FROM segments JOIN (SELECT DISTINCT part, unnest([0, part // {{ SLOTS }}]) AS owner FROM part_totals)
            ON owner = segment // {{ SLOTS }}
        WHERE CASE WHEN {{ is_forward }} THEN part % {{ SLOTS }} < fold ELSE part % {{ SLOTS }} <> fold END
    ),
    {% call check('sums_checked', after='values_checked') %}
        SELECT format(CASE WHEN {{ is_forward }}
            THEN 'In the first period, the target "{}" has fewer than two classes. Join it to the next, or leave it out.'
            ELSE 'Without one of its folds, the target "{}" has fewer than two classes. '
                || 'Use more rows of each class, or other folds.' END, any_value(label_name))
        FROM segments LEFT JOIN (FROM sums JOIN part_totals USING (part)) USING (segment), label_column
        WHERE {{ is_pooled }} GROUP BY segment HAVING count(DISTINCT class) < 2;
    {% endcall %},
    parts AS MATERIALIZED (
        SELECT sums.* FROM sums, sums_checked
        {% call when(HAS_SEGMENTS) %}
        WHERE {{ is_pooled }} OR segment IN ({{ fittable('(FROM sums JOIN part_totals USING (part))') }})
        {% endcall %}
    ),
    part_counts AS NOT MATERIALIZED (FROM tallied),
    {% include 'estimate/combine.sql' %},
    {% set singular_where = ' without one of the folds' %}
    {% include 'fit/formulas.sql' %},
    spec_rows AS (
        FROM request_rows
        {% call when(HAS_SEGMENTS) %} ANTI JOIN label_column ON feature = by_name {% endcall %}
        UNION ALL BY NAME FROM edge_rows
        UNION ALL BY NAME SELECT 'temperature' AS statistic, 1 AS value
    )
    SELECT segment, {% for name in KEY_COLUMNS + ['text'] %}{{ exact(name) }} AS {{ name }}, {% endfor %}value
    FROM (
        SELECT *, NULL AS level2 FROM segment_parameters
        UNION ALL BY NAME FROM (SELECT min(segment) AS segment FROM segments), spec_rows
        -- A class that only the fold itself has is impossible there.
        UNION ALL BY NAME
        SELECT segment, 'intercept' AS statistic, class, -1e200 AS value
        FROM segments CROSS JOIN class_counts ANTI JOIN priors USING (segment, class) WHERE {{ is_pooled }})
    WHERE value IS NOT NULL OR text IS NOT NULL
{% endcall %},
