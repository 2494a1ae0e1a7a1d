-- From the rows to `model_counts`: the counts of each model, which is a sum of parts (see parts.sql).
-- Where the including file sets `has_folds`, it gives `row_folds` and `training_folds` (fit, fold): the folds on which
-- each fit is trained. Otherwise there is one fit, 0, of all the rows.
{% from 'fit/parts.sql' import with_segment, FOLD, INNER, INNER_FOLDS with context %}
{% from 'fit/variants.sql' import HAS_SEGMENTS, IS_BLEND with context %}
{% if has_folds is defined %}
placed_rows AS MATERIALIZED (
    SELECT row_id, class, w, texts, numbers, fold, segment + {{ FOLD }} * fold AS part
    FROM {{ with_segment('counted_rows') }} JOIN row_folds USING (row_id)
),
placed_labels AS (
    SELECT class, w, segment + {{ FOLD }} * fold AS part
    FROM {{ with_segment('counted_labels') }} JOIN row_folds USING (row_id)
),
{% else %}
training_folds AS (SELECT 0 AS fit, 0 AS fold),
{% include 'fit/placed_rows.sql' %}
{% endif %}
{% call when(IS_BLEND) %}
{% include 'blend/sample.sql' %}
{% include 'blend/numbers.sql' %}
{% endcall %}
{% include 'fit/tally.sql' %}
{% set IS_SUMMED = 'true' if has_folds is defined else HAS_SEGMENTS ~ ' OR ' ~ IS_BLEND %}
{% call when(IS_SUMMED) %}
{% call scoped('model_counts') %}
    {% include 'fit/givens.sql' %}
    -- A part counts in the model of its own segment, and in that of all rows.
    whole_parts AS (
        SELECT DISTINCT unnest([0, part % {{ FOLD }}]) + {{ FOLD }} * fit AS segment, part, 1e0 AS factor
        FROM part_totals JOIN training_folds ON fold = part // {{ FOLD }}
    ),
    parts AS MATERIALIZED (
        FROM whole_parts
        {% call when(IS_BLEND) %}
        -- The model of an inner fold has all the rows, less those that the fold holds out.
        UNION ALL
        SELECT segment + {{ INNER }} * held, unnest([part, part + {{ INNER }} * held]), unnest([1, -1])
        FROM whole_parts, range(1, {{ INNER_FOLDS + 1 }}) AS inner_folds(held)
        {% endcall %}
    ),
    part_counts AS NOT MATERIALIZED (FROM tallied),
    {% include 'estimate/combine.sql' %}
    SELECT segment AS part, statistic, feature, {{ exact('level') }} AS level, feature2, class, value FROM counts
{% endcall %},
{% endcall %}
{% call unless(IS_SUMMED) %}
model_counts AS NOT MATERIALIZED (FROM tallied),
{% endcall %}
