-- Reading each row's label and weight. Import these with context.

{% macro label_places() -%}
label_places AS MATERIALIZED (
    SELECT {{ place_of('label_name') }} AS label_place, {{ place_of('weight_name') }} AS weight_place,
        {{ place_of('entity_name') }} AS entity_place
    FROM label_column, settings, source_header,
        (SELECT max(text) AS entity_name FROM parameters WHERE statistic = 'option' AND level = 'entity')
)
{%- endmacro %}

-- Beside a scored row and `label_places`: its label as `with_class` takes it, its weight, `w`, and its `lot`.
-- Intervals come from the spread of the lots, so an entity's rows share one.
{% macro label_cells() -%}
{{ level_at('label_place') }} AS spelled, storages[label_place] AS storage,
        CASE WHEN weight_place IS NULL THEN 1 ELSE {{ number_at('weight_place') }} END AS w,
        CASE WHEN entity_place IS NOT NULL AND {{ group_at('entity_place') }} <> ''
            THEN hash({{ group_at('entity_place') }}) ELSE hash(row_id) END % 50 AS lot
{%- endmacro %}

-- It reads `row_labels`, which has those, and `classed_rows`, which has each row's `actual_id`.
{% macro labels_checked(after) -%}
{% call check('labels_checked', after=after) %}
    SELECT format('The source lacks the label "{}". Add it, or rename one of {}.', label_name, {{ listed('names') }})
    FROM label_places, label_column, source_header WHERE label_place IS NULL;

    SELECT format('The weight "{}" must be a finite number, 0 or more, in every row.', weight_name)
    FROM row_labels, settings WHERE (isfinite(w) AND w >= 0) IS NOT TRUE LIMIT 1;

    SELECT format('No row of the source has one of the model''s classes in "{}". They are {}.', label_name,
        {{ listed('class_names') }})
    FROM label_column, settings WHERE NOT EXISTS (FROM classed_rows WHERE actual_id IS NOT NULL);
{% endcall %}
{%- endmacro %}
