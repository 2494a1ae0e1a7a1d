-- From a cell's text to what a model counts: the words of a text, the elements of a set, and the parts of a time.

-- The characters of the scripts that use no spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
{% set UNSPACED = '[\\x{0E00}-\\x{0EFF}\\x{1000}-\\x{109F}\\x{1780}-\\x{17FF}\\x{3005}-\\x{30FF}\\x{31F0}-\\x{31FF}'
    ~ '\\x{3400}-\\x{9FFF}\\x{A9E0}-\\x{A9FF}\\x{AA60}-\\x{AA7F}\\x{F900}-\\x{FAFF}\\x{FF66}-\\x{FF9F}'
    ~ '\\x{1AFF0}-\\x{1B16F}\\x{20000}-\\x{3FFFF}]' %}
{% set ISO_TIME = "'\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:\\d\\d(:\\d\\d([.]\\d+)?)? ?(Z|UTC|[+-]\\d\\d(:?\\d\\d)?)?)?'" %}

-- The body, with a name for a value that is computed once.
{% macro let(name, value) -%}
list_transform([{{ value }}], lambda {{ name }}: {{ caller() | trim }})[1]
{%- endmacro %}

-- Text in one letter case and one Unicode form. Greek has a second small sigma, for the end of a word.
{% macro one_case(text) -%}
replace(lower(nfc_normalize({{ text }})), chr(962), chr(963))
{%- endmacro %}

-- Under rule 2, each run of unspaced characters becomes its overlapping pairs: abc is marked as <a a><b b><c c>,
-- joined to <a ab bc c>, and loses its two ends unless it is a lone character.
{% macro single_words(text, rule) -%}
{% set spaced = 'regexp_replace(' ~ one_case(text) ~ ", '[^\\p{L}\\p{M}\\p{N} ]+', ' ', 'g')" -%}
list_filter(string_split(CASE
            WHEN {{ rule }} = 2 AND regexp_matches({{ text }}, '{{ UNSPACED }}') THEN regexp_replace(
                replace(regexp_replace({{ spaced }}, '({{ UNSPACED }})', '<\1 \1>', 'g'), '><', ''),
                '<(.) .>|<.|.>', ' \1 ', 'g')
            ELSE {{ spaced }} END, ' '), lambda piece: strlen(piece) > 0)
{%- endmacro %}

-- A text's words, with repeats, and its runs of up to `ngrams` words. `text` is written several times, so give a name.
{% macro words_of(text, ngrams, rule) -%}
{% set words -%}
CASE WHEN {{ ngrams }} > 1 THEN {% call let('singles', single_words(text, rule)) %}
            list_filter(flatten(list_transform(list_zip(singles, singles[2:], singles[3:]), lambda run: [
                run[1], run[1] || ' ' || run[2],
                CASE WHEN {{ ngrams }} > 2 THEN run[1] || ' ' || run[2] || ' ' || run[3] END
            ])), lambda phrase: phrase IS NOT NULL){% endcall %}
        ELSE {{ single_words(text, rule) }} END
{%- endset %}
{{- exact_list('CASE WHEN ' ~ text ~ ' IS NOT NULL THEN ' ~ words ~ ' END') }}
{%- endmacro %}

{% macro is_list(sql_type) -%}
ends_with({{ sql_type }}, ']')
{%- endmacro %}

-- JSON's escapes, as those that DuckDB's cast to a list reads. The JSON functions would need an extension.
{% macro without_json_escapes(text) -%}
{% set unit = "('0x' || piece[3:6])::INTEGER" -%}
array_to_string(list_transform(
            regexp_extract_all({{ text }}, '(?is)\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u[\da-f]{4}|\\.|[^\\]+'),
            lambda piece: CASE
                WHEN regexp_full_match(piece, '\\[bfnrt]') THEN chr([8, 12, 10, 13, 9][instr('bfnrt', piece[2])])
                WHEN NOT starts_with(piece, '\') OR length(piece) = 2 THEN piece
                WHEN length(piece) = 12 THEN chr(65536 + {{ unit }} % 1024 * 1024 + ('0x' || piece[9:])::INTEGER % 1024)
                WHEN {{ unit }} NOT BETWEEN 55296 AND 57343 THEN '\' || chr({{ unit }}) END), '')
{%- endmacro %}

-- The distinct elements of a list, or of text that spells one. It is NULL for any other value.
{% macro elements_of(text, sql_type) -%}
{% set elements -%}
list_distinct(list_transform(
        TRY_CAST(CASE WHEN {{ is_list(sql_type) }} OR NOT contains({{ text }}, '\') THEN {{ text }}
            ELSE {{ without_json_escapes(text) }} END AS VARCHAR[]),
        lambda element: CASE WHEN regexp_matches({{ sql_type }}, '^(FLOAT|DOUBLE|DECIMAL)')
            THEN {{ numeral_level('element') }} WHEN strlen(element) > 0 THEN element END))
{%- endset %}
{{- exact_list(elements) }}
{%- endmacro %}

-- The transforms that a column of times gives. A date has no hour.
{% macro time_parts(sql_type) -%}
CASE WHEN {{ sql_type }} = 'DATE' THEN ['weekday', 'month'] ELSE ['hour', 'weekday', 'month'] END
{%- endmacro %}

-- The time in UTC that a text spells, to the minute. A cast would drop its offset, or follow the connection's zone.
{% macro as_time(text) -%}
{% set offset = 'regexp_extract(' ~ text ~ "[17:], '[+-].*')" -%}
CASE WHEN regexp_full_match({{ text }}, {{ ISO_TIME }}) THEN TRY_CAST({{ text }}[:16] AS TIMESTAMP) - to_minutes(
            coalesce(60 * TRY_CAST({{ offset }}[:3] AS INTEGER), 0)
            + coalesce(TRY_CAST({{ offset }}[1] || nullif(ltrim({{ offset }}[4:], ':'), '') AS INTEGER), 0)) END
{%- endmacro %}

-- The level of one part of a time. It is NULL for any other value, and for the hour of a date.
{% macro time_part(text, transform) -%}
{% call let('moment', as_time(text)) %}
        CASE {{ transform }} WHEN 'weekday' THEN isodow(moment) WHEN 'month' THEN month(moment)
            ELSE CASE WHEN strlen({{ text }}) > 10 THEN hour(moment) END END::VARCHAR
{% endcall %}
{%- endmacro %}

-- The type by which a feature is counted. A part of a time is a level, an element of a set is a word, and
-- a blend's number has the moments of a gaussian column, besides its bins.
{% macro counted_type(type) -%}
CASE {{ type }} WHEN 'time' THEN 'categorical' WHEN 'set' THEN 'word_presence' WHEN 'number' THEN 'gaussian'
            ELSE {{ type }} END
{%- endmacro %}
