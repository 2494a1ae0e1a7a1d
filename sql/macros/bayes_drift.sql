-- A row per feature: the population stability index between the source's rows and those that the model counted, or
-- those of `against`. With `by`, it has these rows for each group.
{% from 'drift/fragments.sql' import binned with context %}
{% set names = "['feature', 'psi', 'shift']" %}
{% call frame('bayes_drift', tables=['source', 'model', 'against'],
    parameters=['model', 'source', '"by" := NULL', 'against := NULL'],
    ending=by_group("'outputs.feature, outputs.psi, outputs.shift'", 'rows_checked')) %}
{% include 'score/inputs.sql' %}
{{ grouped(names, after='model_checked') }}
{% with key = group_key() %}{% include 'drift/cells.sql' %}{% endwith %}
{% call when('against IS NULL') %}
{% include 'drift/trained.sql' %}
{% endcall %}
{% call unless('against IS NULL') %}
{{ unpack('against', as_written=text_columns('model_rows')) }},
{% call scoped('reference_cells') %}
    source_rows AS NOT MATERIALIZED (FROM against_rows),
    source_columns AS (FROM against_columns),
    source_header AS (FROM against_header),
    {% with key = "''", source_title = 'The table in against' %}{% include 'drift/cells.sql' %}{% endwith %}
    checked_cells AS (FROM {{ guarded('drift_cells', 'rows_checked') }})
    SELECT feature_id, level, x, n FROM checked_cells
{% endcall %},
{% include 'drift/reference.sql' %}
{% endcall %}
drift_groups AS MATERIALIZED (SELECT DISTINCT group_key FROM distinct_cells),
observed AS (SELECT group_key, feature, bin, sum(n) AS n FROM {{ binned('drift_cells') }} GROUP BY ALL),
{% include 'drift/indexes.sql' %},
-- The score has the greater of its two indexes.
outputs AS (
    SELECT group_key, {{ uncollated('name') }} AS feature, psi, shift,
        row_number() OVER (ORDER BY round(psi, 12) DESC, id < 0 ASC, has_words ASC, id ASC) AS position
    FROM (SELECT * RENAME (feature AS id) FROM (FROM indexes JOIN drift_features USING (feature)))
    QUALIFY row_number() OVER (PARTITION BY group_key, greatest(id, 0) ORDER BY psi DESC) = 1
)
{% endcall %}
