"""Runs queries on fakesnow or ZetaSQL, for a test in another process: their pins clash with the project's.

Each line of standard input is a request in JSON, and each line of standard output is its answer.
"""

import json
import sys
from datetime import date, timedelta
from decimal import Decimal


def snowflake(tables, sql):
    import fakesnow
    import snowflake.connector

    kinds = {"int": "BIGINT", "float": "DOUBLE", "bool": "BOOLEAN", "str": "VARCHAR"}
    with fakesnow.patch(), snowflake.connector.connect(database="shop", schema="public") as connection:
        cursor = connection.cursor()
        for name, table in tables.items():
            heading = (f'"{c.upper() if c.isidentifier() else c}" {kinds[k]}' for c, k in table["types"].items())
            cursor.execute(f"CREATE TABLE {name} ({', '.join(heading)})")
            holes = f"({', '.join(['%s'] * len(table['types']))})"
            cells = [str(v) if isinstance(v, float) else v for row in table["rows"] for v in row]
            if cells:
                cursor.execute(f"INSERT INTO {name} VALUES {', '.join([holes] * len(table['rows']))}", cells)
        # The emulator's ARRAY_DISTINCT takes no parsed JSON, so the elements of a set are read by its own engine.
        cursor.execute(sql.replace("CAST(PARSE_JSON(", "FROM_JSON((").replace(" AS ARRAY)", """, '["VARCHAR"]')"""))
        rows = cursor.fetchall()
        return [column.name for column in cursor.description], rows


def _caching_config():
    """ZetaSQL is WebAssembly that takes a minute to compile, so each later process reads it from wasmtime's cache."""
    from wasmtime import Config

    config = Config()
    config.cache = True
    return config


def bigquery(tables, sql):
    from zetasql import api, types
    from zetasql.core import wasm_client

    wasm_client.Config = _caching_config
    kinds = {"int": "INT64", "float": "DOUBLE", "bool": "BOOL", "str": "STRING"}
    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    catalog = api.CatalogBuilder("shop").with_builtin_functions(
        types.ZetaSQLBuiltinFunctionOptions(language_options=language)
    )
    for name, table in tables.items():
        heading = api.TableBuilder(name)
        for column, kind in table["types"].items():
            heading.add_column(column, types.TypeKind[f"TYPE_{kinds[kind]}"])
        catalog.add_table(heading.build())
    contents = {name: api.create_table_content(table["rows"]) for name, table in tables.items()}
    builder = api.PreparedQuery.builder().set_sql(sql).set_catalog(catalog.build())
    builder.set_table_content(contents)
    with builder.set_analyzer_options(types.AnalyzerOptions(language_options=language)).prepare() as query:
        found = query.execute().content.table_data
        rows = [[_plain(cell.to_proto()) for cell in row.cell] for row in (found.row if found else ())]
        return [column.name for column in query.columns], rows


def _plain(value):
    if value.HasField("date_value"):  # Days since 1970.
        return date(1970, 1, 1) + timedelta(value.date_value)
    return next((content for _, content in value.ListFields()), None)


if __name__ == "__main__":
    run = {"snowflake": snowflake, "bigquery": bigquery}[sys.argv[1]]
    for line in sys.stdin:
        try:
            columns, rows = run(**json.loads(line))
            answer = {"columns": columns, "rows": rows}
        except Exception as failure:
            answer = {"error": f"{type(failure).__name__}: {failure}"}
        print(
            json.dumps(answer, default=lambda value: float(value) if isinstance(value, Decimal) else str(value)),
            flush=True,
        )
