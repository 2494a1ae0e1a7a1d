-- A text with *** for each password or token in its URLs and connection strings, as in sqlbayes/engines/secrets.py.
-- The patterns write quotes and semicolons by number, since some clients split a script at those.
-- In them, NAME stands for `name`, and Q for either quote.
{% macro without_secrets(text) -%}
{% set name = '[\\w.-]*(?:password|passwd|pwd|passphrase|secret|token|credential|signature'
    ~ '|(?:api|access|account)[_-]?key)\\w*' %}
{%- set quote = '\\x27\\x22' %}
{%- set rules = [
    ('(://[^\\s:/@Q]*:)(?:\\S*|[^@Q\\n]*)@', '\\1***@'),
    ('(\\bhttps?://)[^\\s:/@Q]+@', '\\1***@'),
    ('([?&\\x3b](?:NAME|sig|key)=)(?:[^\\s&\\x3bQ]|[Q]\\w)+', '\\1***'),
    ('((?:^|[^?&\\x3b\\w.-])NAME\\s*:?=>?\\s*)'
        ~ '(?:\\x27(?:[^\\x27\\\\]|\\\\.)*\\x27|(?:\\\\.|[^\\sQ]|[Q]\\w)+)', '\\1***')] %}
{{- 'regexp_replace(' * rules | length }}{{ text }}
    {%- for pattern, replacement in rules %},
        '{{ pattern | replace('Q', quote) | replace('NAME', name) }}', '{{ replacement }}', 'gi')
    {%- endfor %}
{%- endmacro %}
