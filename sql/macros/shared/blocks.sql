-- A blend's blocks, which score its numbers together by a polynomial in their standardised values.

-- A query of one row, from the `low`, `centre` and `high` of some numbers: what standardises them.
{% macro block_scales(numbers) -%}
SELECT {% for name, value in [('places', 'place'), ('lows', 'low'), ('centres', 'centre'), ('highs', 'high'),
            ('factors', 'coalesce(3 / nullif(high - low, 0), 0)')] %}
        list({{ value }} ORDER BY feature_id ASC) AS block_{{ name }},
        {%- endfor %}
    FROM {{ numbers }}
{%- endmacro %}

-- Beside those scales: 1, and then the standardised numbers `xs`, all times `unit`. A gap is at the centre.
{% macro standardised(xs, unit='1e0') -%}
[{{ unit }}] || list_transform({{ xs }}, lambda x, j: CASE WHEN isfinite(x)
            THEN (least(greatest(x, block_lows[j]), block_highs[j]) - block_centres[j]) * block_factors[j] * {{ unit }}
            ELSE 0 END)
{%- endmacro %}

-- The step `block_polynomials`, from the parameters of some models and the step `block_numbers` (feature, feature_id).
-- With z₀ = 1, a class's polynomial is Σ cᵢⱼ zᵢ zⱼ. `per_class` has each class's matrix c, and `pooled` its first row.
{% macro block_polynomials(parameters) -%}
block_factors AS MATERIALIZED (
    SELECT feature, feature_id FROM block_numbers UNION ALL SELECT NULL, 0 FROM block_numbers HAVING count(*) > 0
),
block_coefficients AS MATERIALIZED (
    SELECT segment, class, statistic, value, least(one.feature_id, other.feature_id) AS i,
        greatest(one.feature_id, other.feature_id) AS j
    FROM {{ parameters }} AS stored
    JOIN block_factors AS one ON one.feature IS NOT DISTINCT FROM stored.feature
    JOIN block_factors AS other ON other.feature IS NOT DISTINCT FROM stored.feature2
    WHERE statistic IN ('pooled_term', 'class_term', 'pooled_floor', 'class_floor')
),
block_polynomials AS (
    SELECT segment, list(pooled ORDER BY class_id ASC) AS pooled, list(matrix ORDER BY class_id ASC) AS per_class,
        min(pooled_floor) AS pooled_floor, min(class_floor) AS class_floor
    FROM (
        SELECT segment, class_id, any_value(pooled) FILTER (i = 0) AS pooled, list(line ORDER BY i ASC) AS matrix,
            min(pooled_floor) AS pooled_floor, min(class_floor) AS class_floor
        FROM (
            SELECT segment, class_id, i, list(pooled_term ORDER BY j ASC) AS pooled,
                list(class_term ORDER BY j ASC) AS line, min(pooled_floor) AS pooled_floor,
                min(class_floor) AS class_floor
            FROM (
                SELECT segment, class_id, i, j,
                    {%- for name in ['pooled_term', 'class_term', 'pooled_floor', 'class_floor'] %}
                    coalesce(max(value) FILTER (statistic = '{{ name }}'), 0) AS {{ name }},
                    {%- endfor %}
                FROM (SELECT DISTINCT segment FROM {{ parameters }}) CROSS JOIN classes
                CROSS JOIN (SELECT feature_id AS i FROM block_factors)
                CROSS JOIN (SELECT feature_id AS j FROM block_factors)
                LEFT JOIN block_coefficients USING (segment, class, i, j)
                GROUP BY segment, class_id, i, j)
            GROUP BY segment, class_id, i)
        GROUP BY segment, class_id)
    GROUP BY segment
)
{%- endmacro %}

-- Beside `zs`, which is 1 and then a row's standardised numbers: each class's polynomial.
{% macro pooled_scores(pooled) -%}
list_transform({{ pooled }}, lambda line: list_dot_product(line, zs))
{%- endmacro %}

{% macro per_class_scores(per_class) -%}
list_transform({{ per_class }}, lambda matrix:
            list_dot_product(list_transform(matrix, lambda line: list_dot_product(line, zs)), zs))
{%- endmacro %}

-- A block's term for each class: how far its score is behind the best, but no less than the floor.
{% macro floored(scores, floor) -%}
{% call let('best', 'list_max(' ~ scores ~ ')') %}
            list_transform({{ scores }}, lambda score: greatest(score - best, {{ floor }}))
{% endcall %}
{%- endmacro %}
