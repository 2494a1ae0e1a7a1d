-- The checksum of docs/model-table.md, as an aggregate over a model's rows.
{% macro checksum() -%}
sum(('0x' || md5(concat_ws(chr(31),
        statistic, coalesce(feature, chr(30)), coalesce(level, chr(30)), coalesce(feature2, chr(30)),
        coalesce(level2, chr(30)), coalesce(class, chr(30)), coalesce((value + 0)::VARCHAR, chr(30)),
        coalesce(text, chr(30))))[:15])::BIGINT)::VARCHAR
{%- endmacro %}
