-- What Python warns of at a fit, as sentences by column. Those about the whole model go to the target.

-- The levels of columns of text, and the target's classes.
text_levels AS MATERIALIZED (
    SELECT DISTINCT feature, level, 'levels' AS noun FROM parameters
    SEMI JOIN (FROM parameters WHERE statistic = 'storage' AND text = 'text') USING (feature)
    WHERE statistic = 'count' AND level IS NOT NULL
    UNION ALL
    SELECT label_name, class, 'classes' FROM classes, label_column
),
lookalikes AS (
    SELECT feature, noun, level, lower(trim(regexp_replace(level, '[\s\p{Z}\x0b\x1c-\x1f\x85]+', ' ', 'g'))) AS plain
    FROM text_levels QUALIFY count(*) OVER (PARTITION BY feature, plain) > 1
),
level_tallies AS MATERIALIZED (
    SELECT feature, type, count(DISTINCT level) AS variety
    FROM parameters JOIN described USING (feature)
    WHERE statistic = 'count' AND type IN {{ LEVEL_TYPES }} GROUP BY feature, type
),
entity_column AS (SELECT text AS feature FROM parameters WHERE statistic = 'option' AND level = 'entity'),
feature_notes AS (
    SELECT feature, 'It is the entity: the rows that share a value stay in one fold, and count once in an interval. '
        || 'Set entity to name another column, or to false.' AS note
    FROM entity_column
    UNION ALL
    SELECT feature, 'It all but gives the label away, alone or by being missing. '
        || 'If it is filled in only once the outcome is known, it is a leak: exclude it.'
    FROM parameters WHERE statistic = 'leak'
    UNION ALL
    SELECT weight_name, format('It is taken for survey weights, so the rows are trusted by their effective number, {:,.0f}. '
        || 'If it counts rows, set frequencies := true.', all_rows / value)
    FROM parameters, settings, class_totals WHERE statistic = 'row_weight'
    UNION ALL
    SELECT feature, 'The model all but ignores it.'
    FROM described LEFT JOIN corrected_values USING (feature), settings
    WHERE model_kind = 'blend' AND coalesce(corrected, 0) < 0.002
    UNION ALL
    SELECT feature, CASE text
        WHEN 'excluded' THEN 'Excluded.'
        WHEN 'identifiers' THEN 'Left out: it holds identifiers. Name it in features or types to use it anyway.'
        WHEN 'dates or times' THEN 'Left out: it holds dates or times. Give it the type time, or make a number of it.'
        WHEN 'periods' THEN 'Left out: it holds periods, such as the dates of snapshots. Give it a type to use it.'
        ELSE format('Left out: it holds {}.', text) END
    FROM parameters WHERE statistic = 'left_out'
    UNION ALL
    SELECT feature, CASE WHEN model_kind IN ('lda', 'qda')
        THEN 'Left out: it is constant, or determined by the columns before it.' ELSE 'It is constant.' END
    FROM normals, settings GROUP BY feature, model_kind HAVING max(variance) = 0
    UNION ALL
    SELECT feature, 'It is constant.' FROM parameters JOIN described USING (feature), settings
    WHERE statistic = 'histogram' AND (model_kind = 'scorecard' AND type = 'gaussian' OR fitted_type = 'number')
        AND feature NOT IN (SELECT feature FROM parameters WHERE statistic = 'scatter')
    GROUP BY feature HAVING count(*) = 1
    UNION ALL
    SELECT feature, 'It is constant.' FROM level_tallies WHERE variety = 1 AND type <> 'binned'
    UNION ALL
    SELECT feature, format('It has {:,} levels, and all but the commonest 50,000 add nothing.', variety)
    FROM level_tallies, settings WHERE is_learned AND variety > 50000
    UNION ALL
    SELECT feature, format('It has {} that differ only by case or spaces, and are counted apart: {}. '
        || 'If they are the same, clean the column.', noun, {{ listed('alike', 4) }})
    FROM (SELECT feature, noun, list(level ORDER BY plain ASC, level ASC) AS alike FROM lookalikes GROUP BY ALL)
    UNION ALL
    SELECT feature, format('It is categorical, though it holds numbers but for {}. '
        || 'If it is a measurement, turn these into NULL.', {{ listed('others', 3) }})
    FROM (
        SELECT feature, count(*) AS variety,
            list(level ORDER BY level ASC) FILTER (NOT regexp_full_match(level, {{ NUMERAL }})) AS others
        FROM text_levels WHERE noun = 'levels' GROUP BY feature)
    WHERE variety >= 20 AND 10 * len(others) <= variety
    UNION ALL
    SELECT feature, 'It holds no words, so it adds nothing.'
    FROM described ANTI JOIN (FROM parameters WHERE statistic = 'rows_with') USING (feature)
    WHERE type IN {{ WORD_TYPES }}
    UNION ALL
    SELECT segment_name, format('The model of all rows scores the segments that are too small to fit: {}.',
        {{ listed('small', 5) }})
    FROM settings, (
        SELECT list(level2 ORDER BY level2 ASC) AS small
        FROM (
            SELECT level2 FROM model_rows WHERE statistic = 'count' AND level2 IS NOT NULL
            EXCEPT SELECT level2 FROM model_rows WHERE statistic = 'intercept'))
    WHERE small IS NOT NULL
    UNION ALL
    SELECT DISTINCT feature, 'Forgetting has cost its variance precision. Fit again on the rows that remain.'
    FROM parameters WHERE statistic = 'rounding' OR statistic = 'scatter' AND feature2 = feature
    GROUP BY feature, class
    HAVING max(value) FILTER (statistic = 'rounding') > 1e-6 * max(value) FILTER (statistic = 'scatter')
),
-- The options that were given, and that this model has no use for.
idle_options AS (
    SELECT unnest(list_filter([
        CASE WHEN smoothing <> 1 AND (is_learned OR types = ['gaussian'] AND NOT has_numbers) THEN 'smoothing' END,
        CASE WHEN unbiased <> 0 AND (is_learned OR NOT list_contains(fitted_types, 'gaussian')) THEN 'unbiased' END,
        CASE WHEN shrinkage <> 0 AND model_kind NOT IN ('lda', 'qda') AND NOT has_numbers THEN 'shrinkage' END,
        CASE WHEN bins <> if(model_kind = 'blend', 24, 10) AND NOT list_contains(types, 'binned') AND NOT has_numbers
            THEN 'bins' END,
        CASE WHEN (vocabulary <> 50000 OR words_are_given) AND NOT list_has_any(types, ['text', 'word_presence'])
            THEN 'vocabulary' END,
        CASE WHEN ngrams > 1 AND NOT list_has_any(fitted_types, ['text', 'word_presence']) THEN 'ngrams' END,
        CASE WHEN l2 <> 1 AND model_kind <> 'logistic' THEN 'l2' END
    ], lambda name: name IS NOT NULL)) AS name
    FROM option_values, settings,
        (SELECT list(DISTINCT type) AS types, list(DISTINCT fitted_type) AS fitted_types,
            bool_or(fitted_type = 'number') AS has_numbers FROM described)
),
{% set ROWS = "CASE WHEN value = 1 THEN '1 row' ELSE format('{:,.10g} rows', value) END" %}
model_notes AS (
    SELECT CASE statistic
        WHEN 'unlabelled' THEN format('Left out {} with no label.', {{ ROWS }})
        WHEN 'incomplete'
            THEN format('Left out {} with a missing number, as {} fits on complete rows.', {{ ROWS }}, model_kind)
        ELSE format('The fit did not converge: it stopped short of its optimum after {:g} rounds. '
            || 'A greater l2, or fewer levels and words, will let it finish.', value) END AS note
    FROM parameters, settings WHERE statistic IN ('unlabelled', 'incomplete', 'unconverged') AND value > 0
    UNION ALL
    SELECT format('It has {:,} classes, so it looks continuous, or like an identifier. This is classification: '
        || 'cut a measurement into a few classes first, as with CASE WHEN x > 100 THEN ''high'' ELSE ''low'' END.',
        variety)
    FROM (
        SELECT count(*) AS variety, sum(class_size) AS size, avg((class_size <= 2)::INTEGER) AS rare_share,
            bool_and(regexp_full_match(class, {{ NUMERAL }})) AS are_numbers,
            bool_or(contains({{ numeral_level('class') }}, '.')) AS has_fractions
        FROM class_sizes)
    WHERE size >= 100 AND variety > size / 2 OR are_numbers AND variety > 20 AND (has_fractions OR rare_share >= 0.1)
    UNION ALL
    SELECT format('The vocabulary''s {} can never occur: a word has only letters and digits.', {{ listed('odd', 3) }})
    FROM (
        SELECT list(level ORDER BY level ASC) AS odd FROM parameters, settings
        WHERE statistic = 'given_word' AND (len(string_split(level, ' ')) > phrase_length
            OR NOT regexp_full_match(level, concat({{ WORD }}, '( ', {{ WORD }}, ')*'))))
    WHERE odd IS NOT NULL
    UNION ALL
    SELECT format('The option {} has no effect on this model. Leave it out.', name) FROM idle_options
),
notes AS (
    SELECT feature, string_agg(note, ' ' ORDER BY note ASC) AS note
    FROM (FROM feature_notes UNION ALL SELECT label_name, note FROM model_notes, label_column)
    GROUP BY feature
),
