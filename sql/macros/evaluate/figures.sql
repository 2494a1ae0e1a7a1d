-- From `row_scores` to `group_metrics`, a row per group. It gives sql/steps/metrics its inputs, and pivots the result.
-- Where the including file sets `has_options`, the macro takes by, top, capacity and per.
-- That file gives `class_priors` and `base_rates`.
{% from 'evaluate/labels.sql' import label_cells, label_places, labels_checked with context %}
{% from 'evaluate/names.sql' import FIGURES, WITH_INTERVALS %}
{% include 'score/posterior.sql' %}
{% include 'score/costs.sql' %}
{{ label_places() }},
{% if has_options is defined %}
{% include 'score/capacity.sql' %}
{{ constants('outcome_constants', 'cost_plan, label_places, capacity_plan, grouping_plan') }},
{% else %}
{{ constants('outcome_constants', 'cost_plan, label_places') }},
{% endif %}
undecided AS (
    SELECT *, {{ label_cells() }}, {{ group_key() if has_options is defined else "''" }} AS group_key
    FROM posterior, outcome_constants
),
{% include 'score/choice.sql' %}
row_labels AS MATERIALIZED (
    SELECT group_key, lot, spelled, storage, w, highest, best_id, log_odds, scores, chances, action_id, multipliers,
        all_risks[action_id] AS expected_cost
    FROM decisions WHERE spelled IS NOT NULL
),
-- A class that the model has never seen has no actual_id.
classed_rows AS MATERIALIZED (
    SELECT * EXCLUDE (spelled, storage, match_key, class, class_id), class_id AS actual_id
    FROM {{ with_class('row_labels') }} LEFT JOIN classes USING (class) WHERE w > 0
),
{{ labels_checked(after='outcome_constants') }},
class_rows AS (SELECT actual_id AS class, sum(w) AS n FROM classed_rows GROUP BY actual_id),
{% include 'metrics/weights.sql' %},
weighted_rows AS NOT MATERIALIZED (
    SELECT classed_rows.*, w * coalesce(factor, 1) AS weight, coalesce(actual_id, 0) AS actual,
        coalesce(best_id, 0) AS choice, coalesce(action_id, 0) AS action
    FROM classed_rows LEFT JOIN (SELECT class, coalesce(factor, 0) AS factor FROM class_factors) ON class = actual_id
    WHERE weight > 0
),
-- Base rates fix the shares of the classes among all the rows, but not within a group.
judging AS MATERIALIZED (
    SELECT len(class_names) AS class_count, positive_id AS positive_class,
        (EXISTS (FROM base_rates){{ ' AND "by" IS NULL' if has_options is defined }})::INTEGER AS has_base_rates
    FROM settings, arguments
),
judged AS (
    SELECT group_key, lot, actual, choice, action, weight, coalesce(chances[actual_id], 0) AS chance,
        coalesce(list_sum(list_transform(chances, lambda p, k: CASE WHEN k = actual THEN 0 ELSE p * p END)), 0)
            AS other_squares,
        coalesce(chances[best_id], 0) AS confidence, coalesce(chances[positive_class], 0) AS positive_chance,
        {%- if has_options is defined %}
        {% call when('top IS NOT NULL') %}
        coalesce(list_position({{ likeliest_first() }}, actual_id)
            <= (SELECT TRY_CAST(top AS DOUBLE) FROM arguments), false)::INTEGER +
        {% endcall %}
        {%- endif %}
        0 AS is_in_top, coalesce(expected_cost, 0) AS expected_cost
    FROM weighted_rows, judging
),
-- Rows are ranked by their log odds against the other classes, which tell them apart where probabilities round to 1.
-- For the most probable class, the others' probabilities are summed, as 1 less its own would lose their digits.
row_odds AS (
    SELECT group_key, lot, weight, actual, ranked_classes, list_transform(ranked_classes, lambda k: CASE
        WHEN highest IS NULL THEN 0
        WHEN class_count = 2 THEN scores[k] - scores[3 - k]
        WHEN k <> best_id THEN scores[k] - highest + ln(chances[best_id]) - ln(1 - chances[k])
        WHEN rest > 1e-290 THEN ln(chances[k]) - ln(rest)
        ELSE log_odds END) AS odds
    FROM (
        SELECT *, CASE WHEN class_count > 2 THEN list_sum({{ without('chances', 'best_id', 0) }}) END AS rest
        FROM weighted_rows, (
            SELECT class_count, CASE WHEN class_count = 2 THEN [positive_class] ELSE range(1, class_count + 1) END
                AS ranked_classes
            FROM judging))
),
ranked AS (
    SELECT group_key, class, lot, weight, (class = actual)::INTEGER AS is_hit, score
    FROM (SELECT group_key, lot, weight, actual, unnest(ranked_classes) AS class, unnest(odds) AS score FROM row_odds)
),
multiplied AS (
    SELECT group_key, lot, actual, choice, action, times, sum(weight * multipliers[m]) AS amount
    FROM weighted_rows, (
        SELECT unnest(multiplier_places) AS times, generate_subscripts(multiplier_places, 1) AS m FROM cost_plan)
    WHERE times > 0 GROUP BY ALL
),
action_facts AS MATERIALIZED (
    SELECT action, action = reject_id AS is_reject, CASE WHEN NOT is_reject THEN class_id END AS named_class,
        {%- if has_options is defined %}
        {% call when('capacity IS NOT NULL') %}
        action = (SELECT limited_id FROM capacity_plan) AND EXISTS (
            FROM source_rows, capacity_plan, source_header
            SELECT 1 GROUP BY {{ group_at('per_place') }}, room HAVING count(*) > room) OR
        {% endcall %}
        {%- endif %}
        false AS is_scarce
    FROM {{ with_class("(SELECT unnest(actions) AS spelled, generate_subscripts(actions, 1) AS action, 'text' AS storage,
        reject_id FROM cost_plan)") }} LEFT JOIN classes USING (class)
),
-- Without costs, the actions are the classes and a wrong one costs 1.
action_costs AS MATERIALIZED (
    SELECT action, class, coalesce(multiplier_places[m], 0) AS times, coalesce(CASE
        WHEN is_reject THEN CASE WHEN times = 0 THEN rejection END
        WHEN cost_matrices IS NULL THEN (action <> class)::DOUBLE
        ELSE cost_matrices[action][m][CASE WHEN class = 0 THEN -1 ELSE class END] END, 0) AS cost
    FROM cost_plan, action_facts,
        (SELECT class_id AS class FROM classes UNION ALL SELECT 0 FROM cost_plan WHERE covers_unseen),
        (SELECT generate_subscripts(list_distinct(multiplier_places || [0]), 1) AS m FROM cost_plan)
),
{% filter replace(':slices', '200') %}
{% for file in ['outcomes', 'ranks', 'auc', 'quality', 'costs', 'means', 'intervals'] %}
{% include 'metrics/' ~ file ~ '.sql' %},
{% endfor %}
{% endfilter %}
group_metrics AS (
    SELECT pivoted.* REPLACE ({{ uncollated('actions[single_action::BIGINT]') }} AS single_action,
        map(list_transform(actions, lambda name: {{ uncollated('name') }}), list_transform(actions,
            lambda name, a: coalesce(shares[list_position(taken, a)], 0) / list_sum(shares))) AS shares)
    FROM cost_plan, (
        SELECT group_key,
            {%- for name in FIGURES + ['top_accuracy'] %}
            max(value) FILTER (metric = '{{ name }}') AS "{{ name }}",
            {%- endfor %}
            {%- for name in WITH_INTERVALS %}
            max(low) FILTER (metric = '{{ name }}') AS {{ name }}_low,
            max(high) FILTER (metric = '{{ name }}') AS {{ name }}_high,
            {%- endfor %}
            list(item ORDER BY item ASC) FILTER (metric = 'action_rows') AS taken,
            list(value ORDER BY item ASC) FILTER (metric = 'action_rows') AS shares
        FROM metrics GROUP BY group_key) AS pivoted
)
