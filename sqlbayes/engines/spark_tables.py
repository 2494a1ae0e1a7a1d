"""How a Spark table is stored, which the table that replaces it keeps."""

import re
from contextlib import suppress
from dataclasses import dataclass

from sqlbayes.engines.remote import Remote
from sqlbayes.errors import Error
from sqlbayes.query.table_names import Name

_TRANSACTIONAL = ("delta", "iceberg")
# The options of any other source, such as JDBC, would make a draft write into the old table.
_FILES = ("parquet", "orc", "avro", "json", "csv")
_COLUMN_MAPPING = "'delta.columnMapping.mode' = 'name'"


@dataclass(frozen=True)
class TableFormat:
    clauses: str = ""
    """Of CREATE TABLE: the format, options, partitioning and properties."""
    is_transactional: bool = False
    """Whether CREATE OR REPLACE TABLE replaces it in one step."""
    location: str | None = None
    """Of an external table."""


def _described(engine: Remote, name: Name) -> tuple[list[str], dict[str, str]]:
    """The first column of the table's description, and the details at its end."""
    described = [(row[0].strip(), row[1]) for row in engine.rows(f"DESCRIBE TABLE EXTENDED {engine.spelled(name)}")]
    headings = [heading for heading, _ in described]
    return headings, dict(described[headings.index("# Detailed Table Information") :])


def has_moving_partitions(engine: Remote, name: Name) -> bool:
    """Whether the catalog lists folders of the table that a rename moves."""
    headings, details = _described(engine, name)
    is_files = details.get("Provider", "").lower() in _FILES
    return is_files and details.get("Type") == "MANAGED" and "# Partition Information" in headings


def format_of(engine: Remote, name: Name) -> TableFormat:
    headings, details = _described(engine, name)
    provider = details.get("Provider", "").lower()
    if provider not in (*_TRANSACTIONAL, *_FILES):
        return TableFormat()
    location = details.get("Location") if details.get("Type") == "EXTERNAL" else None
    return TableFormat(_clauses(engine, name, provider, headings), provider in _TRANSACTIONAL, location)


def _clauses(engine: Remote, name: Name, provider: str, headings: list[str]) -> str:
    with suppress(Error):  # Some releases of Delta Lake cannot show the statement.
        ((statement,),) = engine.rows(f"SHOW CREATE TABLE {engine.spelled(name)}")
        return re.sub(r"\nLOCATION '.*'", "", "USING " + statement.partition("\nUSING ")[2])
    if "# Partition Information" not in headings:
        return f"USING {provider}"
    first = headings.index("# Partition Information") + 2
    columns = (engine.spelled([column]) for column in headings[first : headings.index("", first)])
    return f"USING {provider} PARTITIONED BY ({', '.join(columns)})"


def with_column_mapping(clauses: str) -> str:
    """The clauses with the property under which Delta takes any character in a column's name."""
    before, found, after = clauses.partition("\nTBLPROPERTIES (")
    return f"{before}{found}{_COLUMN_MAPPING}, {after}" if found else f"{clauses} TBLPROPERTIES ({_COLUMN_MAPPING})"
