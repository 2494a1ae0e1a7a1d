-- The type of each feature, by the table of inferred types in docs/models.md.
{% from 'fit/variants.sql' import IS_BLEND %}
-- A column of fractions is a feature if it has any value. Its first rows usually show that, which saves a pass.
filled_fractions AS MATERIALIZED (
    SELECT DISTINCT place, true AS is_filled
    FROM {{ cells('(FROM counted_rows LIMIT 100)', 'candidates', "storage = 'number' AND NOT is_integer") }}
    WHERE NOT isnan(number)
),
distinct_values AS (
    SELECT place, is_integer, CASE WHEN is_integer OR storage = 'text' THEN text END AS spelling,
        CASE WHEN is_integer THEN number WHEN number IS NOT NULL THEN 0 END AS amount, count(*) AS repeats
    FROM {{ cells('counted_rows', 'candidates',
        'given_type IS NULL AND place NOT IN (SELECT place FROM filled_fractions)') }}
    WHERE coalesce(NOT isnan(number), text IS NOT NULL)
    GROUP BY ALL
),
profiles AS (
    SELECT place, sum(repeats) AS size, count(*) AS variety,
        bool_and(amount IS NULL AND regexp_full_match(spelling, '\s*')) AS is_blank,
        bool_and(is_numeral OR regexp_full_match(spelling, '\s*')) AS is_all_numerals,
        bool_or(regexp_matches(spelling, '^\s*[+-]?0\d')) IS TRUE AS has_leading_zeros,
        bool_or(regexp_matches(spelling, '\s')) IS TRUE AS has_spaces,
        coalesce(sum(repeats) FILTER (regexp_matches(spelling, '\S\s+\S+\s+\S')), 0) AS sentences,
        {% call when(IS_BLEND) %}
        coalesce(bool_and(regexp_full_match(spelling, {{ ISO_TIME }})) FILTER (has_text), false) AS is_all_times,
        coalesce(bool_and(CASE WHEN regexp_full_match(spelling, '\[\s*([\x22\x270-9-].*)?\]')
            THEN {{ elements_of('spelling', "'VARCHAR'") }} END IS NOT NULL) FILTER (has_text), false) AS is_all_lists,
        -- Two words, with some letters, or several characters of a script without spaces.
        sum(repeats) FILTER (regexp_matches(spelling,
            '[^\s0-9:/.,+-]{3}.*\s\S|\S\s.*[^\s0-9:/.,+-]{3}|{{ UNSPACED }}{4}')) AS phrases,
        CASE WHEN variety < 100 AND bool_and(is_day) THEN list(TRY_CAST(spelling[:10] AS DATE)) FILTER (is_day) END
            AS days,
        {% endcall %}
        min(x) AS least, max(x) AS most,
        -- Doubles cannot tell long integers apart.
        CASE WHEN min(long_integer) > 0 OR max(long_integer) < 0 THEN max(long_integer) - min(long_integer) = size - 1
            ELSE most - least = size - 1 END AS is_serial
    FROM (
        SELECT *, amount IS NOT NULL OR regexp_full_match(spelling, {{ NUMERAL }}) AS is_numeral,
            NOT regexp_full_match(spelling, '\s*') AS has_text,
            regexp_full_match(spelling, '\d{4}-\d\d-\d\d([ T]00:00:00(\+00)?)?') AS is_day,
            CASE WHEN is_numeral THEN {{ as_number('spelling', 'amount') }} END AS x,
            CASE WHEN is_integer THEN coalesce(TRY_CAST(spelling AS HUGEINT), TRY_CAST(amount AS HUGEINT))
                END AS long_integer
        FROM distinct_values)
    GROUP BY place
),
-- A column's `objection` is the reason for leaving it out. One that an argument asks for has none.
verdicts AS MATERIALIZED (
    SELECT candidates.*, is_blank IS NOT false AND is_filled IS NULL AS is_empty,
        storage = 'text' AND is_all_numerals AND NOT has_leading_zeros AND NOT is_empty AS is_numeric_text,
        size >= 100 AND variety = size AS is_unique,
        name_words[1] = 'id' OR name_words[-1] IN ('id', 'key', 'pk', 'uuid', 'no', 'nr', 'number', 'code') AS is_key,
        {% call when(IS_BLEND) %}
        CASE
            WHEN is_set OR is_all_lists THEN 'set'
            WHEN regexp_matches(sql_type, '^(DATE|TIMESTAMP)') OR is_all_times THEN 'time'
            WHEN phrases > size / 2::DOUBLE AND variety > least(size / 2::DOUBLE, 100) AND NOT is_time THEN 'text'
        END AS further_type,
        -- A few dates that lie apart, such as a snapshot's, only tell the period of a row.
        NOT list_has_any(days, list_transform(days, lambda day: day + 1)) AS is_period,
        {% endcall %}
        {% call unless(IS_BLEND) %} NULL::VARCHAR AS further_type, false AS is_period, {% endcall %}
        CASE
            WHEN is_wanted THEN NULL
            WHEN place IN (SELECT place FROM identifiers) OR list_contains(named_in, 'entity') THEN 'identifiers'
            WHEN further_type = 'time' AND is_period THEN 'periods'
            WHEN further_type IS NOT NULL AND NOT is_empty THEN NULL
            WHEN is_time THEN 'dates or times'
            WHEN is_empty THEN 'no values'
            WHEN is_integer OR is_numeric_text THEN CASE WHEN is_unique AND (is_serial OR is_key) THEN 'identifiers' END
            WHEN storage = 'text' AND is_unique AND NOT has_spaces THEN 'identifiers'
        END AS objection,
        CASE
            WHEN given_type IS NOT NULL THEN given_type
            WHEN further_type IS NOT NULL THEN further_type
            WHEN is_time THEN 'categorical'
            WHEN storage = 'boolean' THEN 'bernoulli'
            WHEN is_integer AND least >= 0 AND most <= 1 AND NOT has_block THEN 'bernoulli'
            WHEN storage = 'number' OR is_numeric_text THEN CASE WHEN is_blend THEN 'number' ELSE 'gaussian' END
            WHEN sentences > size / 2::DOUBLE AND variety > size / 2::DOUBLE THEN 'text'
            ELSE 'categorical'
        END AS type
    FROM candidates LEFT JOIN profiles USING (place) LEFT JOIN filled_fractions USING (place), settings
),
