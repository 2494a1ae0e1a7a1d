-- Matching levels by value, when the two sides hold them in different storages: `boolean`, `number` or `text`.

-- A value that equals no level matches the one level, if any, that has the same loose key.
{% macro loose_key(text) -%}
{{ one_case('trim(' ~ text ~ ')') }}
{%- endmacro %}

-- A fourth storage, `true_false`, is for text whose only classes are those two words. They match in any letter case,
-- as a spreadsheet saves `true` as `TRUE`. This is an aggregate over the classes.
{% macro storage_of_levels(storage, level) -%}
{% set is_truth = 'lower(' ~ level ~ ") IN ('true', 'false')" -%}
CASE WHEN {{ storage }} = 'text' AND bool_and({{ is_truth }}) AND lower(min({{ level }})) <> lower(max({{ level }}))
            AND len(list_distinct(list({{ level }}) FILTER ({{ is_truth }}))) = 2
        THEN 'true_false' ELSE {{ storage }} END
{%- endmacro %}

-- A level as it is compared with those of another storage: as a boolean if either is one, else as a number.
{% macro match_key(level, own, other) -%}
CASE WHEN {{ own }} = {{ other }} OR {{ own }} = 'boolean' THEN {{ level }}
     WHEN {{ other }} = 'boolean' THEN {{ as_boolean(level) }}
     WHEN 'true_false' IN ({{ own }}, {{ other }}) THEN lower({{ level }})
     WHEN {{ own }} = 'number' THEN {{ level }}
     ELSE {{ numeral_level(level) }} END
{%- endmacro %}

-- Whether a level may be matched by its key. If several share one, as `01` and `1` do, only the level that equals
-- the key may.
{% macro is_unambiguous(level, peers) -%}
match_key = {{ level }} OR count(*) OVER (PARTITION BY {{ peers }}, match_key) = 1
{%- endmacro %}

-- The step class_keys: the key by which a value of each storage names each class.
{% macro class_keys(classes) -%}
class_keys AS MATERIALIZED (
    SELECT class, storage, {{ match_key('class', 'label_storage', 'storage') }} AS match_key
    FROM {{ classes }}, label_column, (VALUES ('boolean'), ('number'), ('text')) AS storages(storage)
    QUALIFY {{ is_unambiguous('class', 'storage') }}
)
{%- endmacro %}

-- Rows that have `spelled` and its `storage`, with the `class` that it names, or NULL.
{% macro with_class(rows) -%}
(SELECT naming.*, {{ match_key('spelled', 'storage', 'label_storage') }} AS match_key
        FROM {{ rows }} AS naming, label_column)
    LEFT JOIN class_keys USING (storage, match_key)
{%- endmacro %}

-- An argument that names a class, as such a row.
{% macro class_argument(name) -%}
SELECT '{{ name }}' AS argument, {{ storage_of('typeof(' ~ name ~ ')') }} AS storage,
            {{ as_level(exact(name), 'NULL::DOUBLE') }} AS spelled
        FROM arguments WHERE {{ name }} IS NOT NULL
{%- endmacro %}

-- The level that stands for a missing value in logistic and scorecard: `(missing)`, in as many parentheses as tell it
-- from the real levels. This is an aggregate over a feature's rows, of which `is_real` picks those with a real level.
{% macro missing_level(level, is_real) -%}
list_reduce(
                list_sort(coalesce(list({{ level }}) FILTER ({{ is_real }} AND contains({{ level }}, '(missing)')), []),
                    'DESC'),
                lambda free, real: CASE WHEN free = real THEN '(' || free || ')' ELSE free END, '(missing)')
{%- endmacro %}

-- Beside a row of feature_columns: the key by which the source's cells name a `level` of the model.
-- A model may hold zoned times as they print outside UTC.
{% macro key_of_level() -%}
CASE WHEN level = missing_level THEN level
            WHEN sql_type = 'TIMESTAMP WITH TIME ZONE' AND regexp_matches(level, ':\d\d[\d.]*[+-]\d')
                AND NOT ends_with(level, '+00') THEN {{ in_utc('level') }}
            ELSE {{ match_key('level', 'level_storage', 'storage') }} END
{%- endmacro %}
