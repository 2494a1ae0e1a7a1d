{# dbt cannot read a file, but DuckDB can. The hook runs the text that this gives. #}
{% macro install_sqlbayes(path) %}
    {% if execute %}
        {{ run_query("SELECT content FROM read_text('" ~ path ~ "')").rows[0][0] }}
    {% endif %}
{% endmacro %}
