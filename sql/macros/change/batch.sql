-- Count the source by the model's features, types and edges. For each segment s, part 2s has the stored counts,
-- and part 2s + 1 the source's.
-- The macro gives `request_checked`, and `skipping`, whose one row says whether to ignore the source.
{% from 'change/fragments.sql' import spellings, stored_counts, stored_histograms %}
{% from 'fit/cells.sql' import as_stored, OWN_PLACE %}
{{ unpack('source', as_written=text_columns('model_rows')) }},
-- The source's column for each that the model reads.
needed_columns AS MATERIALIZED (
    SELECT role, needed, place, type, sql_type, storage
    FROM (
        SELECT role, needed, type, {{ place_of('needed') }} AS place
        FROM source_header, (
            SELECT DISTINCT 'feature' AS role, column_name AS needed, fitted_type AS type FROM stored_features
            UNION ALL SELECT 'column of segments', by_name, NULL FROM stored_label WHERE by_name IS NOT NULL
            UNION ALL SELECT 'target', label_name, NULL FROM stored_label
            UNION ALL SELECT 'weight', weight_name, 'gaussian' FROM stored_label WHERE weight_name IS NOT NULL)
    ) LEFT JOIN source_columns USING (place)
),
{% call check('columns_checked', after='request_checked') %}
    SELECT 'source is NULL. Give the name of a table or file, or a query.' FROM arguments WHERE source IS NULL;

    SELECT CASE WHEN place IS NULL
        THEN format('The source lacks the model''s {} "{}". Add it, or rename one of {}.', role, needed,
            {{ listed('names') }})
        ELSE format('Column "{}" holds {}, which the model cannot read as its {}. Cast it first.', needed, sql_type,
            role) END
    FROM needed_columns, source_header, skipping
    WHERE NOT is_skipped AND (place IS NULL
        OR {{ is_nested('sql_type') }} AND (type = 'set' AND {{ is_list('sql_type') }}) IS NOT TRUE
        OR {{ is_time('sql_type') }} AND type IN {{ NUMBER_TYPES }});
{% endcall %},
feature_columns AS MATERIALIZED (
    SELECT stored_features.*, needed_columns.place AS source_place, {{ OWN_PLACE }} AS place, sql_type, storage
    FROM stored_features JOIN needed_columns ON role = 'feature' AND needed = column_name, columns_checked
),
blend_numbers AS MATERIALIZED (SELECT *, given_edges AS edges FROM feature_columns WHERE fitted_type = 'number'),
class_spellings AS (
    {{ spellings("(
        SELECT 0 AS feature_id, class AS level, storage FROM stored_classes, stored_label, needed_columns
        WHERE role = 'target' AND label_storage = 'text')") }}
),
-- A source that is skipped has no label column, and so no rows.
label_column AS MATERIALIZED (
    SELECT stored_label.*, place AS label_place, storage AS source_storage,
        (SELECT any_value(place) FROM needed_columns WHERE role = 'weight') AS weight_place,
        (SELECT any_value(place) FROM needed_columns WHERE role = 'column of segments') AS by_place,
        (SELECT any_value(storage) FROM needed_columns WHERE role = 'column of segments') AS by_storage,
        (SELECT map(list(match_key), list(spelling)) FROM class_spellings) AS class_spelling
    FROM stored_label, needed_columns, skipping, columns_checked WHERE role = 'target' AND NOT is_skipped
),
{% set class_of_label -%}
coalesce(class_spelling[label], {{ as_stored('label', 'source_storage', 'label_storage') }})
{%- endset %}
{% include 'fit/labels.sql' %}
{% include 'fit/complete_rows.sql' %}
{% include 'change/segments.sql' %}
-- The source's histograms are fine, so that they can be divided accurately among the model's ten bins.
{% set histogram_bins = 100 %}
{% set rows_check = 'spellings_checked' %}
{% include 'fit/placed_rows.sql' %}
{% include 'fit/tally.sql' %}
{% include 'fit/histograms.sql' %}
level_spellings AS (
    {{ spellings("(
        SELECT DISTINCT feature_id, level, storage FROM model_rows JOIN feature_columns USING (feature)
        WHERE statistic = 'count' AND level_storage = 'text')") }}
),
part_counts AS MATERIALIZED (
    {{ stored_counts('model', 0) }}
    UNION ALL
    SELECT 2 * part + 1, statistic, feature, coalesce(spelling, level), feature2, class, value
    FROM tallied LEFT JOIN level_spellings ON feature_id = feature AND match_key = level
),
part_histograms AS ({{ stored_histograms('model', 0) }} UNION ALL SELECT 1, * FROM tallied_histograms),
-- The source's rows of each segment also count in the model of all rows.
parts AS MATERIALIZED (
    SELECT segment, 2 * segment AS part, {{ decay | default('1e0') }} AS factor
    FROM (SELECT segment FROM segment_numbers UNION ALL SELECT 0)
    UNION ALL
    SELECT DISTINCT unnest([0, part]), 2 * part + 1, {{ factor }} FROM part_totals
),
