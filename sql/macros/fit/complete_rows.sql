-- The rows that are counted: in lda and qda, those with no gap in a gaussian column.
{% from 'fit/fragments.sql' import cells_at, is_gap, planned_if, KIND_HAS_BLOCK with context %}
incomplete_rows AS MATERIALIZED (
    SELECT row_id, w FROM row_labels WHERE false
    {% call planned_if(KIND_HAS_BLOCK) %}
    -- Text that is no number is not a gap: the row stays, to be refused.
    UNION SELECT row_id, w FROM {{ cells_at('labelled_rows', 'feature_columns', 'in_block') }}
    WHERE {{ as_number() }} IS NULL AND {{ is_gap('text') }}
    {% endcall %}
),
counted_rows AS NOT MATERIALIZED (
    FROM labelled_rows
    {% call planned_if(KIND_HAS_BLOCK) %}
    WHERE row_id NOT IN (SELECT row_id FROM incomplete_rows)
    {% endcall %}
),
-- The same rows without their cells, which are slow to read.
counted_labels AS NOT MATERIALIZED (
    FROM row_labels ANTI JOIN incomplete_rows USING (row_id) WHERE class IS NOT NULL AND w > 0
),
class_counts AS MATERIALIZED (SELECT class, fsum(w) AS class_size FROM counted_labels GROUP BY class),
