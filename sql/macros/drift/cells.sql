-- From an unpacked source to `drift_cells`: the rows, `n`, that have each `level` or number `x`, by group and feature.
-- With `against`, the features -1 and -2 are each row's log odds and its prediction.
{% from 'drift/fragments.sql' import COUNTED_LEVELS with context %}
{% set title = source_title | default('The source') %}
{% set weighing -%}
(SELECT {{ place_of('weight_name') }} AS weight_place, by_place FROM settings, source_header, grouping_plan)
{%- endset %}
{% set w = 'CASE WHEN weight_place IS NULL THEN 1 ELSE ' ~ number_at('weight_place') ~ ' END' %}
{% call when('against IS NULL') %}
{% include 'score/classes.sql' %}
{% include 'score/features.sql' %}
{% endcall %}
{% call unless('against IS NULL') %}
{% include 'score/row_scores.sql' %}
{% include 'score/posterior.sql' %}
score_cells AS (
    SELECT group_key, unnest([-1, -2]) AS feature_id, unnest([NULL, best_id::VARCHAR]) AS level,
        unnest([CASE WHEN isinf(log_odds) THEN sign(log_odds) * 1e300 ELSE round(log_odds, 9) END, NULL]) AS x, w AS n
    FROM (SELECT {{ key }} AS group_key, best_id, log_odds, {{ w }} AS w FROM posterior, {{ weighing }})
    WHERE w > 0
),
{% endcall %}
weighed_rows AS NOT MATERIALIZED (
    SELECT {{ key }} AS group_key, texts, numbers, {{ w }} AS w
    FROM source_rows, {{ weighing }}, (SELECT storages FROM source_header)
),
{% call check('rows_checked', after='(FROM source_checked, groups_checked)') %}
    SELECT CASE
        WHEN size = 0 THEN '{{ title }} has no rows to compare. Give some.'
        WHEN usable < size
            THEN format('The weight "{}" must be a finite number, 0 or more, in every row.', weight_name)
        WHEN total = 0 THEN format(
            'The weight "{}" is above 0 in no row. Fill it in, or leave the column out to count each row once.',
            weight_name)
        END AS message
    FROM settings, (
        SELECT count(*) AS size, count(*) FILTER (isfinite(w) AND w >= 0) AS usable, sum(w) AS total FROM weighed_rows)
    WHERE message IS NOT NULL;
{% endcall %},
-- Each distinct value is read once.
distinct_cells AS MATERIALIZED (
    SELECT group_key, feature_id, texts[place] AS text, numbers[place] AS number, sum(w) AS n
    FROM weighed_rows, (SELECT feature_id, place FROM feature_columns) WHERE w > 0 GROUP BY ALL
),
read_cells AS NOT MATERIALIZED (
    SELECT *, {{ as_level() }} AS spelled FROM distinct_cells JOIN feature_columns USING (feature_id)
),
-- A level that the model knows takes the model's spelling.
spellings AS (
    SELECT feature_id, level, {{ key_of_level() }} AS match_key
    FROM ({{ COUNTED_LEVELS }}) JOIN feature_columns USING (feature_id) WHERE type IN ('categorical', 'bernoulli')
    QUALIFY {{ is_unambiguous('level', 'feature_id') }}
),
loose_spellings AS (
    SELECT feature_id, {{ loose_key('level') }} AS loose_key, min(level) AS respelling
    FROM spellings JOIN feature_columns USING (feature_id) WHERE level_storage = 'text' AND storage = 'text'
    GROUP BY feature_id, loose_key HAVING count(*) = 1
),
drift_cells AS MATERIALIZED (
    SELECT group_key, feature_id, coalesce(level, respelling, match_key) AS level, NULL::DOUBLE AS x, n
    FROM (
        SELECT group_key, feature_id, n, CASE WHEN transform IS NOT NULL THEN {{ time_part('text', 'transform') }}
            ELSE {{ match_key('spelled', 'storage', 'level_storage') }} END AS match_key,
            {{ loose_key('match_key') }} AS loose_key
        FROM read_cells WHERE type IN ('categorical', 'bernoulli')
    ) LEFT JOIN spellings USING (feature_id, match_key) LEFT JOIN loose_spellings USING (feature_id, loose_key)
    UNION ALL
    SELECT group_key, feature_id, unnest(CASE WHEN fitted_type = 'set' THEN {{ elements_of('text', 'sql_type') }}
        ELSE list_distinct({{ words_of('spelled', 'phrase_length', 'word_rule') }}) END), NULL, n
    FROM read_cells, settings WHERE fitted_type IN {{ WORD_TYPES }}
    UNION ALL
    SELECT group_key, feature_id, NULL, {{ checked_number_at(1) }}, n
    FROM (
        SELECT group_key, feature_id, n, [text] AS texts, [number] AS numbers, [feature] AS column_names
        FROM read_cells WHERE fitted_type IN {{ NUMBER_TYPES }})
    {% call unless('against IS NULL') %} UNION ALL FROM score_cells {% endcall %}
),
