-- The rows as a sparse design matrix. A `cell` is a bin, a level, a word or a number, and cell 1 is the intercept.
{% set MAX_LEVELS = 50000 %}
seen_levels AS MATERIALIZED (
    SELECT feature, level, round(sum(value ORDER BY class ASC), 6) AS n
    FROM counted WHERE statistic = 'count' AND level IS NOT NULL GROUP BY ALL
),
missing_levels AS (SELECT feature, {{ missing_level('level', 'true') }} AS missing_level FROM seen_levels GROUP BY ALL),
-- A column's `form` is how it enters the design.
design_columns AS MATERIALIZED (
    SELECT place, source_place, feature, type, fitted_type, transform, sql_type, storage, edges, decisive_edges,
        {% call when(IS_LIMITED) %} directions, specials, {% endcall %}
        {{ exact("coalesce(missing_level, '(missing)')") }} AS missing_level,
        CASE WHEN type IN {{ WORD_TYPES }} THEN 'words'
             WHEN edges IS NOT NULL THEN 'bins'
             WHEN type = 'categorical' OR model_kind = 'scorecard' THEN 'levels'
             ELSE 'number' END AS form
    FROM feature_columns LEFT JOIN column_edges USING (place) LEFT JOIN missing_levels USING (feature)
    {% call when(IS_LIMITED) %} JOIN column_limits USING (place) {% endcall %}, settings
),
-- A number has the level ''. In a column of very many levels, the rarest have no cell.
design_cells AS MATERIALIZED (
    SELECT (1 + row_number() OVER (ORDER BY place ASC, bin ASC NULLS LAST, encode(level) ASC))::INTEGER AS cell,
        place, feature, form, level, bin
    FROM design_columns JOIN (
        SELECT feature, missing_level AS level FROM design_columns WHERE form <> 'words'
        UNION ALL BY NAME SELECT feature, '' AS level FROM design_columns WHERE form = 'number'
        UNION ALL BY NAME SELECT feature, word AS level FROM known_words
        {% call when(IS_LIMITED) %}
        UNION ALL BY NAME SELECT feature, special_level AS level FROM special_values
        {% endcall %}
        UNION ALL BY NAME
        SELECT feature, bin, bin::VARCHAR AS level
        FROM (SELECT feature, unnest(range(len(edges) + 1)) AS bin FROM design_columns)
        UNION ALL BY NAME
        SELECT feature, level FROM seen_levels SEMI JOIN (FROM design_columns WHERE form = 'levels') USING (feature)
        QUALIFY row_number() OVER (PARTITION BY feature ORDER BY n DESC, encode(level) ASC) <= {{ MAX_LEVELS }}
    ) USING (feature)
),
{% call when(IS_LOGISTIC) %}
{% include 'learn/numbers.sql' %}
{% endcall %}
{% call scoped('design') %}
{% include 'learn/entries.sql' %}
{% endcall %},
-- The rows in each cell, and the mean of its amount over all rows.
cell_counts AS MATERIALIZED (
    SELECT cell, class_id, {{ steady_sum('w') }} AS n, sum({{ addable('share') }}) AS share,
        sum({{ addable('share * coalesce(amount, 1)') }}) AS mean
    FROM (SELECT class_id, w, share, unnest(cells) AS cell, unnest(amounts) AS amount FROM design)
    GROUP BY ALL
),
cell_means AS MATERIALIZED (SELECT cell, sum(share) AS share, sum(mean) AS mean FROM cell_counts GROUP BY cell),
