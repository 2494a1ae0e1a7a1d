-- Finding the bin that holds a number. Its number is how many of the edges are at or below that.

-- The bin as a level. This suits a few values.
{% macro as_bin(x, edges) -%}
CASE WHEN isfinite({{ x }}) THEN len(list_filter({{ edges }}, lambda edge: edge <= {{ x }}))::VARCHAR END
{%- endmacro %}

-- For every row of a table, the edges of some `columns` are padded to one `grid_width`, a power of two, and joined in
-- one list for a binary search. This is a query of one row. The columns have `edges`, and are sorted by `position`.
-- After its bins, a column has at least `spare` slots that the search never reaches.
{% macro bin_grid(columns, position, spare=0) -%}
SELECT any_value(1::BIGINT << depth) AS grid_width,
        any_value(list_transform(range(depth - 1, -1, -1), lambda power: 1::BIGINT << power)) AS grid_strides,
        flatten(list(list_resize(edges, 1::BIGINT << depth, 'inf'::DOUBLE) ORDER BY {{ position }} ASC)) AS grid_edges
    FROM (SELECT *, length(bin(max(len(edges) + {{ spare }}) OVER ())) AS depth FROM {{ columns }})
{%- endmacro %}

-- Beside a grid: the slot of x in its column number j, which is (j − 1) · grid_width + the bin. A gap has none.
{% macro grid_slot(x, j) -%}
list_reduce(grid_strides, lambda slot, stride: slot + stride * (grid_edges[slot + stride] <= {{ x }})::BIGINT,
            CASE WHEN isfinite({{ x }}) THEN ({{ j }} - 1) * grid_width END)
{%- endmacro %}

-- From rows of feature_id, x and n: each quantile bin's least value, `low`, and its share of the rows.
{% macro quantile_bins(values, bins) -%}
(
        SELECT feature_id, min(x) AS low, sum(n) / any_value(whole) AS share
        FROM (
            SELECT *, sum(n) OVER (PARTITION BY feature_id) AS whole,
                floor({{ bins }} * (sum(n) OVER (PARTITION BY feature_id ORDER BY x ASC) - n / 2) / whole) AS quantile
            FROM (SELECT feature_id, x, fsum(n) AS n FROM {{ values }} WHERE x IS NOT NULL GROUP BY ALL), settings)
        GROUP BY feature_id, quantile)
{%- endmacro %}
