-- Each entry of Σ⁻¹, beside the means of its two columns in each class that uses the matrix.
block_precisions AS (
    SELECT a.segment, a.class, term, weight, a.feature, feature2, a.mean, b.mean AS mean2, inverses.value AS entry,
        residual
    FROM block_means AS a
    CROSS JOIN (SELECT term, weight FROM term_weights WHERE term IN ('pooled', 'per class') AND weight > 0) AS blocks
    JOIN inverses ON inverses.segment = a.segment AND inverses.feature = a.feature
        AND inverses.owner = CASE term WHEN 'pooled' THEN '' ELSE '=' || a.class END
    JOIN pivots ON pivots.segment = inverses.segment AND pivots.owner = inverses.owner AND pivots.feature = a.feature
    JOIN block_means AS b ON b.segment = a.segment AND b.class = a.class AND b.feature = feature2
),
-- −½ (z − μ)ᵀ Σ⁻¹ (z − μ) − ½ ln det Σ as a polynomial in z: each entry adds to the constant, to a slope and to a
-- product. The pooled block needs neither the products nor the determinant, which are the same for every class.
block_monomials AS (
    SELECT segment, class, term,
        CASE degree WHEN 1 THEN feature WHEN 2 THEN LEAST(feature, feature2) END AS factor,
        CASE degree WHEN 2 THEN GREATEST(feature, feature2) END AS factor2,
        weight * CASE degree WHEN 2 THEN -entry / 2 WHEN 1 THEN entry * mean2
            ELSE -(mean * entry * mean2 + CASE WHEN term = 'per class' AND feature = feature2 THEN LN(residual) ELSE 0e0 END) / 2
        END AS coefficient
    FROM block_precisions CROSS JOIN (SELECT 0 AS degree UNION ALL SELECT 1 UNION ALL SELECT 2) AS degrees
    WHERE degree < 2 OR term = 'per class'
),
-- Far from the training rows a Gaussian is too sure. So before weighting, no class falls over 10 behind the best.
block_parameters AS (
    SELECT segment, CASE term WHEN 'pooled' THEN 'pooled_term' ELSE 'class_term' END AS statistic,
        factor AS feature, factor2 AS feature2, class, SUM(coefficient) AS value
    FROM block_monomials GROUP BY segment, term, factor, factor2, class
    UNION ALL
    SELECT segment, CASE term WHEN 'pooled' THEN 'pooled_floor' ELSE 'class_floor' END, NULL, NULL, class, -10 * weight
    FROM classes CROSS JOIN term_weights WHERE term IN ('pooled', 'per class') AND weight > 0
)
