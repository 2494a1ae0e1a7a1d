-- `weighting`: one row. Survey weights say how many people a row stands for, not how often it was seen. Under them a
-- blend or a scorecard trusts the rows by their effective number: `row_weight`, Σw² / Σw, counts as one row.
{% from 'fit/cells.sql' import cells_at %}
{% set MAY_BE_SURVEY = "weight IS NOT NULL AND kind::VARCHAR IN ('blend', 'scorecard')" %}
{% call when(MAY_BE_SURVEY) %}
weighting AS MATERIALIZED (
    SELECT coalesce(NOT TRY_CAST(frequencies AS BOOLEAN),
            has_fractions OR heaviest > 1 AND size >= 50 AND variety >= 0.9 * size) AS is_survey,
        CASE WHEN is_survey THEN mean_weight ELSE 1 END AS row_weight
    FROM arguments, (
        SELECT count(*) AS size, bool_or(w <> floor(w)) AS has_fractions, max(w) AS heaviest,
            fsum(w * (w / total)) AS mean_weight
        FROM counted_labels, (SELECT fsum(w) AS total FROM counted_labels)
    ), (
        SELECT max(variety) AS variety
        FROM (
            SELECT count(DISTINCT hash(text, number)) AS variety
            FROM {{ cells_at('counted_rows', 'feature_columns', 'true') }} GROUP BY place))
),
{% endcall %}
{% call unless(MAY_BE_SURVEY) %}
weighting AS (SELECT false AS is_survey, 1e0 AS row_weight),
{% endcall %}
