-- The bins of a scorecard's numbers: even ones, cut again where the label plainly changes.
-- It gives each column's `edges`, and among them the `decisive_edges`.
{% set MAX_BINS = 64 %}
{% set MAX_DEPTH = 3 %}
-- A cut is chosen by the labels, so it must save this many times the cost of describing it.
{% set DECISIVE = 3 %}
{% macro x_ln_x(x) %}({{ x }}) * ln(greatest({{ x }}, 1e-300)){% endmacro %}
{% macro split_at(part) %}({{ x_ln_x(part) }} + {{ x_ln_x('whole - (' ~ part ~ ')') }}){% endmacro %}
RECURSIVE binned_columns AS MATERIALIZED (
    FROM (SELECT place FROM feature_columns WHERE type IN {{ SUMMED_TYPES }})
    {% call when(IS_LIMITED) %} JOIN (SELECT place, specials FROM column_limits) USING (place) {% endcall %}
),
-- About half a million values, and 10,000 rows at least.
sampled_rows AS (
    FROM training_rows SEMI JOIN (
        FROM row_draws, training_size
        WHERE draw / 2e0 ** 64 * row_count
            <= (SELECT greatest(10000, 500000 // greatest(count(*), 1)) FROM binned_columns)
    ) USING (row_id)
),
class_values AS MATERIALIZED (
    SELECT place, class, {{ number_at('place') }} + 0 AS x, sum({{ addable('greatest(share, 1e-14)') }}) AS n
    FROM sampled_rows, binned_columns
    WHERE x IS NOT NULL {% call when(IS_LIMITED) %} AND NOT list_contains(specials, x) {% endcall %}
    GROUP BY ALL
),
-- A column is split in two where that saves most log loss, and so is each half. A segment holds its `high` end.
segments AS (
    SELECT place, '-inf'::DOUBLE AS low, 'inf'::DOUBLE AS high, 0 AS depth FROM binned_columns
    UNION ALL (
    WITH running_counts AS (
        SELECT *, sum(n) OVER (PARTITION BY place, low, class ORDER BY x ASC) AS up_to,
            sum(n) OVER (PARTITION BY place, low, class) AS whole
        FROM segments JOIN class_values USING (place) WHERE depth < {{ MAX_DEPTH }} AND x > low AND x <= high
    ),
    -- `purity` is what moving a value below the cut adds to Σ n ln n, over the classes and both sides.
    purities AS (
        SELECT place, low, high, depth, x, sum(n) AS n,
            sum({{ addable(split_at('up_to') ~ ' - ' ~ split_at('up_to - n')) }}) AS purity
        FROM running_counts GROUP BY ALL
    ),
    savings AS (
        SELECT *, purity_up_to - {{ split_at('up_to') }} + {{ x_ln_x('whole') }} AS saving
        FROM (
            SELECT *, sum(n) OVER rising AS up_to, sum(purity) OVER rising AS purity_up_to,
                sum(n) OVER (PARTITION BY place, low) AS whole
            FROM purities WINDOW rising AS (PARTITION BY place, low ORDER BY x ASC))
    ),
    best_cuts AS (
        SELECT place, low, high, depth, arg_min(x, (-round(saving, 9), x)) AS cut
        FROM savings, training_size GROUP BY place, low, high, depth, whole, effective_rows, class_count
        HAVING max(saving) * effective_rows
            > {{ DECISIVE }} * (ln(count(*)) + (class_count - 1) * ln(1 + whole * effective_rows) / 2)
    )
    SELECT place, unnest([low, cut]), unnest([cut, high]), depth + 1 FROM best_cuts)
),
-- A dominant value counts for no more than one bin, and leaves the rest to the others.
capped_values AS (
    SELECT place, x, {{ addable('least(n, sum(capped) OVER (PARTITION BY place) / ' ~ MAX_BINS ~ ')') }} AS size
    FROM (
        SELECT *, {{ addable('least(n, sum(n) OVER (PARTITION BY place) / ' ~ MAX_BINS ~ ')') }} AS capped
        FROM (SELECT place, x, sum(n) AS n FROM class_values GROUP BY ALL))
),
-- The millionth keeps rounding from deciding the bin of a value that lies just on a boundary.
even_bins AS (
    SELECT place, x, floor({{ MAX_BINS }} * (sum(size) OVER (PARTITION BY place ORDER BY x ASC) - size / 2)
        / nullif(sum(size) OVER (PARTITION BY place), 0) + 1e-6) AS bin
    FROM capped_values
),
-- The gaps between neighbouring values in which an edge lies.
gaps AS (
    SELECT place, x AS below, lead(x) OVER rising AS above, below / 2 + above / 2 AS middle,
        low IS NOT NULL AS is_decisive
    FROM even_bins LEFT JOIN (SELECT DISTINCT place, low AS x, low FROM segments) USING (place, x)
    WINDOW rising AS (PARTITION BY place ORDER BY x ASC)
    QUALIFY bin < lead(bin) OVER rising OR is_decisive AND above IS NOT NULL
),
-- An edge is zero, or the roundest number in the middle half of its gap.
round_edges AS (
    SELECT place, is_decisive, CASE WHEN below < 0 AND above >= 0 THEN 0 ELSE coalesce(list_filter(
        list_transform(range(1, 18), lambda digits: TRY_CAST(printf('%.' || digits || 'g', middle) AS DOUBLE)),
        lambda edge: edge > below AND abs(edge - middle) <= above / 4 - below / 4)[1], above) END AS edge
    FROM gaps
)
SELECT place, coalesce(list(edge ORDER BY edge ASC) FILTER (edge IS NOT NULL), []) AS edges,
    list(edge) FILTER (is_decisive) AS decisive_edges
FROM binned_columns LEFT JOIN round_edges USING (place) GROUP BY place
UNION ALL SELECT place, edges, NULL FROM bin_edges JOIN feature_columns USING (feature)
