-- From `undecided`, a posterior beside `cost_plan`, to `decisions`: the action of least expected cost.
-- Where the including file sets `has_capacity`, the rows also have the columns of `capacity_plan`.
risks AS (
    {% call when('costs IS NULL') %}
    -- The actions are the classes, under 0/1 loss.
    SELECT *, NULL::DOUBLE[] AS multipliers, list_transform(chances, lambda chance: 1 - chance) AS risks FROM undecided
    {% endcall %}
    {% call unless('costs IS NULL') %}
    -- A missing multiplier makes every risk NaN.
    SELECT *, CASE WHEN chances IS NOT NULL THEN list_transform(cost_matrices,
        lambda matrix: {{ priced('matrix', 'list_dot_product(by_class, padded)') }}) END AS risks
    FROM (
        SELECT *, list_append(coalesce(chances, []), 0) AS padded, CASE WHEN list_max(multiplier_places) > 0
            THEN list_transform(multiplier_places, lambda p: CASE WHEN p = 0 THEN 1 ELSE numbers[p] END)
            END AS multipliers
        FROM undecided)
    {% endcall %}
),
choices AS (
    SELECT *, list_append(risks, rejection) AS all_risks, CASE
        WHEN NOT isfinite(least_risk) THEN NULL
        WHEN rejection < least_risk - 1e-12 * abs(least_risk) THEN reject_id
        WHEN cost_matrices IS NULL THEN best_id
        ELSE {{ first_minimum('risks', 'least_risk') }} END AS action_id
    FROM (SELECT *, list_min(risks) AS least_risk FROM risks)
),
free_decisions AS (
    SELECT *, abs(next_risk - all_risks[action_id]) AS saving
    FROM (SELECT *, list_min({{ without('all_risks', 'action_id', 'NULL') }}) AS next_risk FROM choices)
),
{% if has_capacity is defined %}
{% call when('capacity IS NOT NULL') %}
-- The limited action goes to the rows that gain most from it, and the rest take their next best.
-- A tie goes by a hash of the row without its label, so that neither the label nor the order of the rows decides.
gains AS (
    SELECT *, {{ group_at('per_place') }} AS queue, CASE WHEN action_id = limited_id
        THEN CASE WHEN saving > 1e-12 * abs(all_risks[action_id]) THEN saving ELSE 0 END END AS gain
    FROM free_decisions
),
decisions AS (
    SELECT * REPLACE (
        CASE WHEN is_turned_away THEN {{ first_minimum(without('all_risks', 'action_id', 'NULL'), 'next_risk') }}
            ELSE action_id END AS action_id,
        CASE WHEN is_turned_away THEN 0 - gain ELSE saving END AS saving)
    FROM (
        SELECT *, gain = 0 OR gain > 0 AND room < row_number() OVER (
            PARTITION BY queue ORDER BY gain DESC NULLS LAST, {{ hash_at('unlabelled_places') }} ASC, hash(row_id) ASC)
            AS is_turned_away
        FROM gains)
),
{% endcall %}
{% call when('capacity IS NULL') %}decisions AS (FROM free_decisions),{% endcall %}
{% else %}
decisions AS (FROM free_decisions),
{% endif %}
