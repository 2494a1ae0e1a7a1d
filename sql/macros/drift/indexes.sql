-- From `expected` and `drift_cells` to `outputs`: each group's indexes, the greatest first.
{% from 'drift/fragments.sql' import binned with context %}
drift_groups AS MATERIALIZED (SELECT DISTINCT group_key FROM distinct_cells),
-- A share has a floor, as an empty bin would make the index infinite.
bin_shares AS (
    SELECT group_key, feature_id,
        {%- for n in ['before', 'after'] %}
        greatest(coalesce(sum({{ n }}) / nullif(sum(sum({{ n }})) OVER (PARTITION BY group_key, feature_id), 0), 0),
            1e-4) AS share_{{ n }},
        {%- endfor %}
    FROM (
        SELECT group_key, feature_id, bin, n AS before, 0 AS after
        FROM drift_groups, (SELECT feature_id, bin, sum(n) AS n FROM expected GROUP BY ALL)
        UNION ALL SELECT group_key, feature_id, bin, 0, n FROM {{ binned('drift_cells') }})
    GROUP BY group_key, feature_id, bin
),
indexes AS (
    SELECT group_key, feature_id, feature, has_words,
        coalesce(sum((share_after - share_before) * ln(share_after / share_before)), 0) AS psi
    FROM drift_groups CROSS JOIN drift_columns LEFT JOIN bin_shares USING (group_key, feature_id)
    GROUP BY group_key, feature_id, feature, has_words
    QUALIFY row_number() OVER (PARTITION BY group_key, greatest(feature_id, 0) ORDER BY psi DESC) = 1
),
outputs AS (
    SELECT group_key, {{ uncollated('feature') }} AS feature, psi,
        CASE WHEN psi < 0.1 THEN 'stable' WHEN psi < 0.25 THEN 'moderate' ELSE 'major' END AS shift,
        row_number() OVER (ORDER BY round(psi, 12) DESC, feature_id < 0 ASC, has_words ASC, feature_id ASC) AS position
    FROM indexes
)
