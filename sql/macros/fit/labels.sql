-- Each row's class, its weight, `w`, and the text of its segment. A macro that respells labels sets `class_of_label`.
{% from 'fit/cells.sql' import is_gap with context %}
{% from 'fit/variants.sql' import planned_if, HAS_SEGMENTS with context %}
{% set segment_text %}{% call planned_if(HAS_SEGMENTS) %}, segment_text {% endcall %}{% endset %}
-- Each pass reads the label again, which is cheaper than a join that carries the rows' lists.
{% macro weighed_rows(columns) -%}
(
    SELECT row_id, texts, numbers, w, label, label_number, {{ class_of_label | default('label') }} AS class
        {% call planned_if(HAS_SEGMENTS) %}, {{ level_at('by_place', 'by_storage') }} AS segment_text {% endcall %}
    FROM (
        SELECT *, numbers[label_place] AS label_number,
            {{ as_level('texts[label_place]', 'numbers[label_place]', 'source_storage') }} AS label,
            CASE WHEN weight_place IS NULL THEN 1 ELSE {{ number_at('weight_place') }} END AS w
        FROM source_rows, {{ columns }}))
{%- endmacro %}
row_labels AS MATERIALIZED (
    SELECT row_id, class, w{{ segment_text }}, CASE WHEN isinf(label_number) THEN 'an infinity'
        WHEN class IS NULL AND NOT {{ is_gap('label') }} THEN '"' || label || '"' END AS stray
    FROM {{ weighed_rows('label_column') }}
),
{% call check('labels_checked', after='columns_checked') %}
    SELECT format('The target "{}" holds {}, which cannot be a class of this model. '
        || 'Set it to NULL or leave the row out.', label_name, stray)
    FROM label_column, (SELECT min(stray) AS stray FROM row_labels) WHERE stray IS NOT NULL;

    SELECT format('The weight "{}" must be a finite number, 0 or more, in every row.', weight_name)
    FROM row_labels, label_column WHERE class IS NOT NULL AND (isfinite(w) AND w >= 0) IS NOT TRUE LIMIT 1;

    SELECT format('The weights in "{}" are too large to add up. Rescale them.', weight_name)
    FROM label_column, (SELECT sum(w) AS total FROM row_labels WHERE isfinite(w)) WHERE NOT isfinite(total);

    SELECT format('The target "{}" has {} classes, and the limit is 2,000. sqlbayes predicts classes, not amounts: '
        || 'cut a measurement into bands with CASE.', label_name, size)
    FROM label_column, (SELECT count(DISTINCT class) AS size FROM row_labels WHERE w > 0) WHERE size > 2000;
{% endcall %},
-- The check is joined to one row, as the planner might hold all the rows in memory to join it to them.
label_constants AS MATERIALIZED (FROM label_column, labels_checked),
counted_rows AS NOT MATERIALIZED (
    SELECT row_id, class, w, texts, numbers{{ segment_text }}
    FROM {{ weighed_rows('label_constants') }}
    WHERE class IS NOT NULL AND w > 0
),
-- The same rows without their cells, which are slow to read.
counted_labels AS NOT MATERIALIZED (FROM row_labels WHERE class IS NOT NULL AND w > 0),
class_counts AS MATERIALIZED (SELECT class, fsum(w) AS class_size FROM counted_labels GROUP BY class),
