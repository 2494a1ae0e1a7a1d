-- From `posterior` to `undecided`, with `reasons`: the tables in which the row lost points, worst first.
-- The first class's weights are all zero. Losses are compared in whole units, so that rounding error breaks no tie.
{% from 'score/fragments.sql' import weight_of, weight_sum with context %}
table_terms AS (
    SELECT *, list_transform(level_entries, lambda entry: coalesce({{ weight_of('entry', 2) }}, 0))
        || list_transform(word_entries, lambda entries: {{ weight_sum('entries', 2) }}) AS terms
    FROM posterior
),
table_losses AS (
    SELECT *, list_transform(card_tables, lambda t, i: {
        lead: -floor(1e9 * temperature * (CASE positive_id WHEN 2 THEN terms[i] ELSE -terms[i] END - t.safest) + 0.5),
        position: t.position, title: {{ uncollated('t.title') }}}) AS losses
    FROM table_terms
),
undecided AS (
    SELECT *, list_transform(list_sort(list_filter(losses, lambda t: t.lead < 0), 'ASC'), lambda t: t.title) AS reasons
    FROM table_losses
),
