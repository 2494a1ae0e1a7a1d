-- Picking from a list of scores.

-- The position of the first of the scores that equal their maximum, but for rounding.
{% macro first_maximum(scores, maximum, tolerance='1e-12') -%}
list_position(list_transform({{ scores }}, lambda rival: rival >= {{ maximum }} - {{ tolerance }}), true)
{%- endmacro %}

-- A list without its entry at a position, whose place is taken by a value that never wins.
{% macro without(scores, position, loser="'-inf'::DOUBLE") -%}
list_transform({{ scores }}, lambda entry, k: CASE WHEN k = {{ position }} THEN {{ loser }} ELSE entry END)
{%- endmacro %}

-- Beside `scores`: the position of the highest score, leaving out the given position.
{% macro likeliest_but(position) -%}
list_filter(list_grade_up(scores, 'DESC', 'NULLS LAST'), lambda k: k <> {{ position }})[1]
{%- endmacro %}

-- Beside a posterior: the positions of the classes, likeliest first. Rounding error breaks no tie.
{% macro likeliest_first() -%}
CASE WHEN highest IS NOT NULL THEN list_transform(list_sort(list_transform(scores,
            lambda score, k: {is_behind: k <> best_id, gap: round(highest - score, 11), position: k}), 'ASC'),
            lambda entry: entry.position) END
{%- endmacro %}

-- The fault of a `top` that counts classes.
{% macro unusable_top() -%}
SELECT format('top must be a whole number from 1 to {}, which is how many classes the model has.', len(class_names))
    FROM arguments, settings WHERE top IS NOT NULL AND {{ as_count('top', 'len(class_names)') }} = 0
{%- endmacro %}

-- The position of the first of the costs that equal their minimum, but for rounding.
{% macro first_minimum(costs, minimum) -%}
list_position(list_transform({{ costs }}, lambda rival: rival <= {{ minimum }} + 1e-12 * abs({{ minimum }})), true)
{%- endmacro %}
