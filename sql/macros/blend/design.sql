-- The design that weights.sql learns on. It ends a scoped step, which has these steps:
--     examples (example, fit, class_id, u, offsets): a row's actual class, its weight, and each class's fixed score
--     example_terms (example, term_id, xs): a term for each class. An absent one is zero.
--     terms (term_id), numbered from 1
--
-- A batch holds some examples of one class. It has a line for each example and rival class, with the rival's terms less
-- the actual class's. The matrix is kept by line and by term, so that each pass is made of dot products.
{% set BATCH_LINES = 512 %}
{% set MAX_GAP = '1e9' %}
{% macro against_actual(scores) -%}
list_transform(list_select({{ scores }}, rivals),
            lambda x: least(greatest(x - {{ scores }}[class_id], -{{ MAX_GAP }}), {{ MAX_GAP }}))
{%- endmacro %}
batched_examples AS MATERIALIZED (
    SELECT *, example // greatest({{ BATCH_LINES }} // len(offsets), 8) AS batch,
        list_filter(range(1, len(offsets) + 1), lambda k: k <> class_id) AS rivals
    FROM examples
),
term_columns AS (
    SELECT fit, class_id, batch, term_id, list(example) AS members,
        list(CASE WHEN len(xs) = len(rivals) + 1 THEN {{ against_actual('xs') }}
            ELSE list_resize([]::DOUBLE[], len(rivals), 0) END) AS gaps
    FROM batched_examples CROSS JOIN terms LEFT JOIN example_terms USING (example, term_id)
    GROUP BY fit, class_id, batch, term_id
),
batch_columns AS (
    SELECT fit, class_id, batch,
        list(flatten(list_select(gaps, list_grade_up(members, 'ASC', 'NULLS LAST'))) ORDER BY term_id ASC) AS by_term
    FROM term_columns GROUP BY fit, class_id, batch
)
SELECT *, list_transform(offsets, lambda unused, i: list_transform(by_term, lambda xs: xs[i])) AS by_line,
    list_transform(by_term, lambda xs: list_transform(xs, lambda x: x * x)) AS squares
FROM batch_columns JOIN (
    SELECT fit, class_id, batch, any_value(rivals) AS rivals, list(u ORDER BY example ASC) AS us,
        flatten(list({{ against_actual('offsets') }} ORDER BY example ASC)) AS offsets
    FROM batched_examples GROUP BY fit, class_id, batch
) USING (fit, class_id, batch)
