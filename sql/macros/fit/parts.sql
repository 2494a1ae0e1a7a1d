-- How rows are divided to be counted. Import these with context.
{% from 'fit/variants.sql' import planned_if, planned_unless, HAS_SEGMENTS with context %}

-- Rows are counted in parts, and models are sums of parts. Both have the number
--     segment + FOLD * fold + INNER * inner fold.
-- The folds are those of a cross-validation. The inner folds are those in which a blend learns its weights.
-- A 0 stands for all segments, for no fold, or for no inner fold.
{% set FOLD, INNER, INNER_FOLDS = 16384, 4194304, 5 %}

-- Rows that have a `segment_text`, with the number of their `segment`, or 0 if they have none.
{% macro with_segment(rows) -%}
(
        {% call planned_if(HAS_SEGMENTS) %}
        SELECT own.*, coalesce(segment, 0) AS segment FROM {{ rows }} AS own LEFT JOIN segment_keys USING (segment_text)
        {% endcall %}
        {% call planned_unless(HAS_SEGMENTS) %} SELECT *, 0 AS segment FROM {{ rows }} {% endcall %})
{%- endmacro %}

-- From rows of segment and class: the segments that a fit would take. It needs two classes, one of them with a prior.
{% macro fittable(rows) -%}
SELECT segment FROM {{ rows }} LEFT JOIN given_priors USING (class)
        GROUP BY segment HAVING count(DISTINCT class) > 1 AND max(coalesce(prior, 1)) > 0
{%- endmacro %}

-- Beside a row and `entity_column`: a hash of the row's entity, or NULL if it has none.
{% set ENTITY = "CASE WHEN coalesce(NOT isnan(numbers[entity_place]), texts[entity_place] IS NOT NULL)
            THEN hash(hash(texts[entity_place], numbers[entity_place])) END" %}
