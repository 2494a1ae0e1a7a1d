-- From `source_rows` and `row_constants`, which holds `scorer`, to `row_scores`, which adds a score per class.
{% from 'score/fragments.sql' import entries_of, number_terms, own_part, pair_key, quadratic_shares, weight_sum
    with context %}
{% macro key_of_cell(reading) -%}
{% call let('level', level_at(reading ~ '.place', reading ~ '.storage')) %}
                {{ match_key('level', reading ~ '.storage', reading ~ '.level_storage') }}
{% endcall %}
{%- endmacro %}
{% macro keys_of(levels) -%}
CASE WHEN NOT has_pairs THEN list_transform({{ levels }}, lambda level: encode(level))
            ELSE list_transform(level_tables, lambda t: encode(CASE WHEN t.other IS NULL THEN {{ levels }}[t.one]
                ELSE {{ pair_key(levels ~ '[t.one]', levels ~ '[t.other]') }} END)) END
{%- endmacro %}
{% if segmented is defined %}
row_segments AS (FROM source_rows, row_constants),
{% else %}
row_segments AS (
    SELECT *, CASE WHEN segment_name IS NULL THEN 0
        ELSE coalesce(named_segments[list_any_value(
            {{ entries_of('segment_keys', 0, '(i - 1) * (table_count - 1)') }})], 0) END AS segment
    FROM (
        SELECT *, CASE WHEN segment_name IS NOT NULL THEN {% call let('key', key_of_cell('segment_reading')) %}
            [encode(key), encode({{ loose_key('key') }})]{% endcall %} END AS segment_keys
        FROM source_rows, row_constants)
),
{% endif %}
-- Each cell as the model reads it: a level, words or a number. Cells that need no conversion are picked with
-- list_select, which is far faster than a lambda.
row_cells AS (
    SELECT *,
        CASE WHEN verbatim_places IS NOT NULL THEN list_select(texts, verbatim_places)
        ELSE list_transform(readings, lambda r: CASE
            WHEN r.is_verbatim THEN texts[r.place]
            WHEN r.transform IS NOT NULL THEN {{ time_part('texts[r.place]', 'r.transform') }}
            ELSE {{ key_of_cell('r') }} END) END AS named_levels,
        {{ numbers_at('bin_places', 'bins_are_numbers', is_checked=true) }} AS binned_xs,
        list_transform(word_tables, lambda t: CASE WHEN t.is_set THEN {{ elements_of('texts[t.place]', 't.sql_type') }}
            ELSE {% call let('body', level_at('t.place', 't.storage')) %}
                {{ words_of('body', 'phrase_length', 'word_rule') }}{% endcall %} END) AS documents,
        {{ numbers_at('number_places', 'are_numbers', is_checked=true) }} AS raw_xs
    FROM row_segments
),
-- A gap has a level in the kinds that learn from gaps. The level of a bin is needed only in a pair.
row_values AS (
    SELECT *, CASE WHEN has_pairs AND slots IS NOT NULL
        THEN filled_levels || list_transform(slots, lambda slot: slot_levels[slot + 1]) ELSE filled_levels END AS levels
    FROM (
        SELECT *, CASE WHEN has_gap_levels AND list_count(named_levels) < len(named_levels)
                THEN list_transform(named_levels, lambda level, i: coalesce(level, missing_levels[i]))
                ELSE named_levels END AS filled_levels,
            list_transform(binned_xs, lambda x, j: coalesce(
                CASE WHEN has_specials THEN j * grid_width - 1 - list_position(bin_specials[j], x) END,
                {{ grid_slot('x', 'j') }}, j * grid_width - 1)) AS slots
        FROM row_cells)
),
row_keys AS (
    SELECT *, {{ keys_of('levels') }} AS cell_keys,
        -- A document that is not missing also has the empty word.
        list_transform(documents, lambda words, d: list_transform(
            CASE WHEN word_tables[d].counts_once AND words IS NOT NULL THEN list_distinct(words) || [''] ELSE words END,
            lambda word: encode(word))) AS word_keys,
        CASE WHEN list_max(raw_xs) <= least_bound AND list_min(raw_xs) >= least_number THEN raw_xs
        ELSE list_transform(raw_xs, lambda x, j: CASE WHEN isfinite(x) AND (x >= 0 OR NOT are_counts[j]) THEN
            CASE WHEN abs(x) <= bounds[segment * number_count + j] THEN x
                ELSE sign(x) * bounds[segment * number_count + j] END END) END AS xs
    FROM row_values
),
-- Only a row in which some level was not found is looked up again, with its levels as the model spells them.
row_misses AS (
    SELECT *, CASE WHEN list_count(exact_entries) < list_count(cell_keys)
        THEN list_transform(levels, lambda level: encode({{ loose_key('level') }})) END AS loose_keys
    FROM (SELECT *, {{ entries_of('cell_keys', 'segment', 'i') }} AS exact_entries FROM row_keys)
),
row_respellings AS (
    SELECT *, CASE WHEN loose_keys IS NOT NULL THEN {{ keys_of('respelled') }} END AS respelled_keys
    FROM (
        SELECT *, CASE WHEN loose_keys IS NOT NULL THEN list_transform(
            {{ entries_of('loose_keys', 0, 'term_table_count + i') }},
            lambda entry, i: coalesce(respellings[entry], levels[i])) END AS respelled
        FROM row_misses)
),
-- In lda and qda, a row that is complete in the block is scored by it, and only its other numbers one by one.
row_entries AS (
    SELECT *, list_concat(
            CASE WHEN respelled_keys IS NULL THEN exact_entries
                ELSE {{ entries_of('respelled_keys', 'segment', 'i') }} END,
            list_transform(CASE WHEN has_pairs THEN slots[:bin_table_count] ELSE slots END,
                lambda slot: slot_entries[segment * bin_table_count * grid_width + slot + 1])) AS level_entries,
        -- In a fixed order, the same words always have the same sum.
        list_transform(word_keys, lambda keys, d:
            list_sort({{ entries_of('keys', 'segment', 'level_table_count + d') }}, 'ASC')) AS word_entries,
        CASE WHEN NOT is_complete THEN xs WHEN block_sizes[segment + 1] = number_count THEN []
            ELSE list_transform(xs, lambda x, j: CASE WHEN NOT are_in_block[segment * number_count + j] THEN x END)
            END AS loose_xs,
        CASE WHEN is_complete AND model_kind = 'lda'
            THEN list_transform(xs, lambda x, j: coalesce(x - origins[segment * number_count + j], 0))
            ELSE [] END AS centred_xs
    FROM (
        SELECT *, CASE WHEN block_sizes[segment + 1] > 0 THEN len(list_filter(xs,
            lambda x, j: x IS NULL AND are_in_block[segment * number_count + j])) = 0 ELSE false END AS is_complete
        FROM row_respellings)
),
-- `together` has each class's term from the two blocks of a blend. A block of weight 0 has a floor of 0.
row_blocks AS (
    SELECT *, CASE WHEN zs IS NOT NULL THEN list_transform(class_numbers, lambda k:
        greatest(pooled_scores[k] - best_pooled, pooled_floor_by_segment[segment + 1])
        + greatest(class_scores[k] - best_by_class, class_floor_by_segment[segment + 1])) END AS together
    FROM (
        SELECT *, list_max(pooled_scores) AS best_pooled, list_max(class_scores) AS best_by_class
        FROM (
            SELECT *,
                CASE WHEN pooled_floor_by_segment[segment + 1] < 0
                    THEN {{ pooled_scores('pooled_by_segment[segment + 1]') }} END AS pooled_scores,
                CASE WHEN class_floor_by_segment[segment + 1] < 0
                    THEN {{ per_class_scores('per_class_by_segment[segment + 1]') }} END AS class_scores
            FROM (
                SELECT *, CASE WHEN block_places IS NOT NULL
                    THEN {{ standardised(numbers_at('block_places', 'bins_are_numbers')) }} END AS zs
                FROM row_entries)))
),
row_scores AS (
    SELECT *, list_transform(list_transform(class_numbers, lambda k:
        intercepts[segment * class_count + k] + temperature * (
            {{ weight_sum('level_entries', 'k') }} + coalesce(together[k], 0)
            + coalesce(list_sum({{ number_terms('k') }}), 0)
            + CASE WHEN len(word_tables) = 0 THEN 0 ELSE list_sum(list_transform(
                list_transform(word_entries, lambda entries: {{ weight_sum('entries', 'k') }}),
                lambda total, d: CASE WHEN total < -5e6 AND word_tables[d].counts_once THEN -1e200 ELSE total END)) END
            + CASE WHEN NOT is_complete THEN 0 ELSE block_offsets[segment * class_count + k] + CASE
                WHEN model_kind = 'qda' THEN list_sum({{ quadratic_shares('k') }})
                ELSE list_dot_product({{ own_part('block_coefficients', 'k', 'number_count') }}, centred_xs) END END)),
        lambda score: CASE WHEN score < -1e190 THEN '-inf'::DOUBLE ELSE score END) AS scores
    FROM row_blocks
),
