-- lda and qda: invert the covariance. A matrix belongs to an `owner`: in qda a class, in lda the first class for all.
-- The work is done on correlations, so that units never matter.
{% set REDUNDANT = '1e-10' %}
block_scales AS MATERIALIZED (
    SELECT class_id AS owner, class, feature, i, variance, divisor, is_measured, overall_variance = 0 AS is_constant
    FROM variances JOIN block_columns USING (feature) JOIN classes USING (class), settings
    WHERE model_kind = 'qda' OR class_id = 1
),
owned_scatters AS (
    SELECT CASE WHEN model_kind = 'qda' THEN class_id ELSE 1 END AS owner, feature, feature2, sum(scatter) AS scatter
    FROM (FROM scatters UNION ALL SELECT feature2, feature, class, scatter FROM scatters)
    JOIN classes USING (class), settings
    WHERE feature <> feature2 GROUP BY ALL
),
correlations AS (
    SELECT one.owner, one.i, list(CASE
            WHEN one.is_constant OR other.is_constant THEN 0
            WHEN one.i = other.i THEN 1
            WHEN one.is_measured AND other.is_measured
                THEN (1 - shrink) * scatter / one.divisor / sqrt(one.variance) / sqrt(other.variance)
            ELSE 0 END ORDER BY other.i) AS entries
    FROM block_scales AS one JOIN block_scales AS other USING (owner)
    LEFT JOIN owned_scatters AS pair
        ON pair.owner = one.owner AND pair.feature = one.feature AND pair.feature2 = other.feature, settings
    GROUP BY one.owner, one.i
),
-- The sweep operator, a column per step, leaves minus the inverse. A column's `residual` is the share of its
-- variance that the columns before it do not explain. A column with none is zeroed and not swept.
inverses AS MATERIALIZED (
    WITH RECURSIVE swept(owner, i, entries, residual, k) AS (
        SELECT owner, i, entries, 0::DOUBLE, 1::BIGINT FROM correlations
        UNION ALL
        SELECT owner, i,
            list_transform(entries, lambda entry, j: CASE
                WHEN lead < {{ REDUNDANT }} THEN CASE WHEN k IN (i, j) THEN 0 ELSE entry END
                WHEN i = k AND j = k THEN -1 / lead
                WHEN k IN (i, j) THEN entry / lead
                ELSE entry - entries[k] * lead_row[j] / lead END),
            CASE WHEN i = k THEN lead ELSE residual END, k + 1
        FROM swept JOIN (SELECT owner, entries AS lead_row, entries[k] AS lead FROM swept WHERE i = k) USING (owner)
    )
    SELECT block_scales.*, entries, residual, residual >= {{ REDUNDANT }} AS is_used
    FROM swept JOIN block_scales USING (owner, i) WHERE k > len(entries)
),
{% call check('block_checked', after='values_checked') %}
    SELECT format('Column "{}" holds numbers too large or too small to square. Rescale it.', feature)
    FROM variances
    WHERE NOT isfinite(variance + overall_variance) OR variance > 0 AND NOT isfinite(1 / variance);

    SELECT format('The covariance of the class "{}" is singular: there, "{}" is constant or follows from the columns '
        || 'before it. Raise shrinkage, as in shrinkage := 0.1, or use lda.', class, arg_min(feature, i))
    FROM inverses, settings
    WHERE model_kind = 'qda' AND NOT is_constant AND (NOT is_used OR NOT is_measured AND shrink = 0)
    GROUP BY class;
{% endcall %},
used_columns AS MATERIALIZED (SELECT feature, bool_and(is_used) AS is_used FROM inverses GROUP BY feature),
precisions AS MATERIALIZED (
    SELECT one.class, one.feature, other.feature AS feature2, one.i <= other.i AS is_stored,
        CASE WHEN one.is_used AND other.is_used
             THEN -one.entry / sqrt(one.variance) / sqrt(other.variance) ELSE 0 END AS entry
    FROM (SELECT *, unnest(entries) AS entry, generate_subscripts(entries, 1) AS j FROM inverses) AS one
    JOIN inverses AS other ON other.owner = one.owner AND other.i = one.j
),
centred_locations AS NOT MATERIALIZED (
    SELECT feature, class, location - overall_mean AS distance FROM variances, settings WHERE model_kind = 'lda'
),
coefficients AS MATERIALIZED (
    SELECT precisions.feature, centred_locations.class, fsum(entry * distance) AS coefficient
    FROM precisions JOIN centred_locations ON centred_locations.feature = feature2 GROUP BY ALL
),
block_rows AS (
    SELECT 'used' AS statistic, feature, is_used::DOUBLE AS value FROM used_columns
    UNION ALL BY NAME
    SELECT 'precision' AS statistic, feature, feature2, CASE WHEN model_kind = 'qda' THEN class END AS class,
        entry AS value
    FROM precisions, settings WHERE is_stored
    UNION ALL BY NAME
    SELECT DISTINCT 'origin' AS statistic, feature, overall_mean AS value FROM variances, settings
    WHERE model_kind = 'lda'
    UNION ALL BY NAME
    SELECT 'coefficient' AS statistic, feature, class, coefficient AS value FROM coefficients
    UNION ALL BY NAME
    SELECT 'offset' AS statistic, class, -0.5 * fsum(distance * coefficient) AS value
    FROM coefficients JOIN centred_locations USING (feature, class) GROUP BY class
    UNION ALL BY NAME
    SELECT 'offset' AS statistic, class,
        -0.5 * fsum(CASE WHEN is_used THEN ln(residual) + ln(variance) ELSE 0 END) AS value
    FROM inverses, settings WHERE model_kind = 'qda' GROUP BY class
),
