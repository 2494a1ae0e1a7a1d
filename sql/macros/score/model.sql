-- The argument `model`, checked. `parameters` is the model of all rows. A segment's rows have its level in level2,
-- as otherwise only those of a scorecard's pairs do.
{{ checked_model('model') }},
parameters AS NOT MATERIALIZED (
    FROM model_rows WHERE level2 IS NULL OR statistic IN ('weight', 'bin_rows') AND feature2 IS NOT NULL
),
