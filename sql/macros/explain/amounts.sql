-- `amounts`: the terms of each row's score for the class that is explained, and, negated, those of its rival.
{% from 'score/fragments.sql' import number_terms, own_part, quadratic_shares, weight_of with context %}
{% macro part(feature_id, term, word='NULL::VARCHAR') -%}
{feature_id: ({{ feature_id }})::BIGINT, word: {{ word }}, term: ({{ term }})::DOUBLE}
{%- endmacro %}
contrasts AS (
    -- A class that is not given is the likeliest of the others.
    SELECT *,
        coalesce(given_for, CASE WHEN given_against IS NOT NULL THEN {{ likeliest_but('given_against') }}
            WHEN class_count = 2 THEN positive_id ELSE coalesce(best_id, 1) END) AS for_id,
        coalesce(given_against, {{ likeliest_but('for_id') }}) AS against_id
    FROM ranked_scores
),
row_amounts AS MATERIALIZED (
    SELECT row_id, highest IS NOT NULL AS is_possible,
        list_transform(cells, lambda c: CASE WHEN c.transform IS NULL THEN texts[c.place]
            ELSE {{ time_part('texts[c.place]', 'c.transform') }} END) AS shown,
        list_transform([for_id, against_id], lambda k: list_concat(
            [{{ part(PRIOR, 'intercepts[segment * class_count + k]') }}, {{ part(TOGETHER, 'together[k]') }}],
            list_transform(level_entries, lambda entry, i: {{ part('table_ids[i]', weight_of('entry', 'k')) }}),
            list_transform({{ number_terms('k') }}, lambda term, j: {{ part('number_ids[j]', 'term') }}),
            flatten(list_transform(word_entries, lambda entries, t: list_transform(entries, lambda entry:
                {{ part('table_ids[level_table_count + t]', weight_of('entry', 'k'), 'decode(entry_keys[entry])') }}))),
            CASE WHEN is_complete THEN list_transform({{ quadratic_shares('k') }}, lambda share, j: {{ part(
                'number_ids[j]',
                'share + block_log_normalisers[(segment * class_count + k - 1) * number_count + j]') }}) END,
            CASE WHEN is_complete AND model_kind = 'qda' THEN [{{ part(CORRELATION,
                'block_offsets[segment * class_count + k] - list_sum('
                ~ own_part('block_log_normalisers', 'k', 'number_count') ~ ')') }}] END)) AS sides
    FROM contrasts
),
signed_parts AS MATERIALIZED (
    SELECT row_id, sign, part.feature_id, {{ exact('part.word') }} AS word, part.term
    FROM (
        SELECT row_id, sign, unnest(parts) AS part
        FROM (SELECT row_id, unnest([1, -1]) AS sign, unnest(sides) AS parts FROM row_amounts))
    WHERE part.term IS NOT NULL
),
amounts AS (
    SELECT row_id, feature_id, word, sign * term AS amount FROM signed_parts WHERE word IS NULL
    UNION ALL
    -- In word_presence a word's stored term is ln p − ln(1 − p). The word's own line shows ln p, and the rest goes to
    -- the line of the absent words. The empty word holds the term of all the words being absent.
    SELECT row_id, unnest([feature_id, {{ ABSENT }}]), unnest([nullif(word, ''), NULL]),
        sign * unnest([own, term - own])
    FROM (
        SELECT signed_parts.*, CASE WHEN type = 'text' OR is_learned THEN term WHEN word = '' THEN 0
            ELSE least(term, 0) - ln(1 + exp(-abs(term))) END AS own
        FROM signed_parts JOIN feature_columns USING (feature_id), settings WHERE word IS NOT NULL)
),
