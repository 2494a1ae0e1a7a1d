-- `given_scale`, from the arguments `base`, `odds` and `double`.
given_scale AS MATERIALIZED (
    SELECT TRY_CAST(base AS DOUBLE) AS base_points, TRY_CAST(odds AS DOUBLE) AS base_odds,
        TRY_CAST("double" AS DOUBLE) AS doubling
    FROM arguments
),
