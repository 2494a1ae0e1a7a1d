-- The rows that the covariances of lda and qda leave out, as they have a gap in a gaussian column.
{% from 'fit/cells.sql' import cells_at, is_gap with context %}
{% from 'fit/variants.sql' import planned_if, KIND_HAS_BLOCK with context %}
incomplete_rows AS MATERIALIZED (
    SELECT row_id FROM row_labels WHERE false
    {% call planned_if(KIND_HAS_BLOCK) %}
    -- Text that is no number is not a gap: the row stays, to be refused.
    UNION SELECT row_id FROM {{ cells_at('counted_rows', 'feature_columns', 'in_block') }}
    WHERE {{ as_number() }} IS NULL AND {{ is_gap('text') }}
    {% endcall %}
),
