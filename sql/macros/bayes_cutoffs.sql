-- A row per cut-off of a scorecard's points, from the lowest: the share of rows at or above it, and their bad rate.
{% from 'evaluate/labels.sql' import label_cells, label_places, labels_checked with context %}
{% call frame('bayes_cutoffs', tables=['source', 'model'],
    parameters=['model', 'source', 'base := 600', 'odds := 50', '"double" := 20']) %}
{% include 'score/inputs.sql' %}
{% include 'score/row_scores.sql' %}
{% include 'score/posterior.sql' %}
{% include 'points/arguments.sql' %}
{% include 'points/scale.sql' %}
{{ class_keys('classes') }},
{{ label_places() }},
row_labels AS MATERIALIZED (
    FROM (SELECT log_odds, {{ label_cells() }} FROM posterior, label_places) WHERE spelled IS NOT NULL
),
classed_rows AS MATERIALIZED (
    SELECT log_odds, w, class_id AS actual_id FROM {{ with_class('row_labels') }} LEFT JOIN classes USING (class)
    WHERE w > 0
),
{{ labels_checked(after='(FROM card_checked, source_checked)') }},
ranked AS (
    SELECT 0 AS group_key, 0 AS class, 0 AS lot, log_odds AS score, w AS weight,
        (actual_id IS NOT DISTINCT FROM positive_id)::INTEGER AS is_hit
    FROM classed_rows, settings
),
{% filter replace(':slices', '200') %}{% include 'metrics/ranks.sql' %}{% endfilter %},
slices AS (SELECT highest AS riskiest, hits + misses AS size, hits AS bad FROM rank_cells),
cutoffs AS (
    SELECT even_points - per_log_odds * riskiest AS points, sum(size) OVER safer / sum(size) OVER () AS approved,
        sum(bad) OVER safer / sum(size) OVER safer AS bad_rate
    FROM slices, scale WINDOW safer AS (ORDER BY riskiest ASC)
)
SELECT points, approved, bad_rate FROM {{ guarded('cutoffs', 'labels_checked') }} ORDER BY points ASC
{% endcall %}
