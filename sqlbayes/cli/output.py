"""Where a command's results go, and in what form."""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Annotated, Any

import sqlbayes
from sqlbayes import Error
from sqlbayes.cli import terminal
from sqlbayes.cli.arguments import in_panel

_LIMIT = 40
_WIDEST_TABLE, _WIDEST_CELL = 30, 40
_option = partial(in_panel, "Output")


class Format(str, Enum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


@dataclass(frozen=True)
class Printer:
    """Results on standard output."""

    format: Annotated[
        Format | None,
        _option("table, csv or json. By default, a table on a terminal and CSV in a pipe.", "FORMAT", "--format"),
    ] = None
    raw: Annotated[
        bool, _option("In CSV and TSV, put no ' before text that a spreadsheet would run as a formula.", None, "--raw")
    ] = False

    @property
    def chosen_format(self) -> Format:
        return self.format or (Format.TABLE if terminal.is_screen() else Format.CSV)

    def summary(self, subject: object, record: dict[str, Any], rows: Any) -> None:
        """One thing in three forms: its own text for people, a `record` for JSON, and `rows` for CSV or a file."""
        if self.chosen_format is Format.TABLE:
            terminal.write_line(repr(subject))
        elif self.chosen_format is Format.JSON:
            # JSON has no infinity and no NaN, so they become null.
            valid = json.loads(json.dumps(record, default=str), parse_constant=lambda _: None)
            terminal.write_line(json.dumps(valid, indent=2))
        else:
            self.frame(rows)

    def frame(self, rows: Any) -> None:
        """Write a frame, or what makes one, exactly as scored rows are written."""
        import pandas as pd

        self.result(sqlbayes.Result.from_frame(pd.DataFrame(rows)))

    def result(self, result: sqlbayes.Result) -> None:
        result.to_stream(terminal.OUTPUT, self.chosen_format.value, raw=self.raw)


@dataclass(frozen=True)
class Output(Printer):
    """Rows, on standard output or in a file."""

    limit: Annotated[
        int | None, _option(f"The most rows that the table format shows, by default {_LIMIT}.", "ROWS", min=1)
    ] = None
    out: Annotated[
        str | None, _option("Write a .csv, .tsv, .parquet, .json, .jsonl or .xlsx file instead.", "FILE")
    ] = None

    def __post_init__(self) -> None:
        if len(given := self._destinations()) > 1:
            raise Error(f"{' and '.join(given)} cannot be used together. Choose one.")
        if self.limit and (self.chosen_format is not Format.TABLE or given not in ([], ["--format"])):
            terminal.tell("--limit has no effect here: only --format table is cut short.", "Warning")

    def _destinations(self) -> list[str]:
        return [flag for flag, value in (("--format", self.format), ("--out", self.out)) if value is not None]

    def summary(self, subject: object, record: dict[str, Any], rows: Any) -> None:
        if self.out is None:
            super().summary(subject, record, rows)
        else:
            self.frame(rows)

    def result(self, result: sqlbayes.Result) -> None:
        if self.out is not None:
            result.to_file(self.out, raw=self.raw)
            terminal.tell(f"Wrote '{self.out}'.")
        elif self.chosen_format is Format.TABLE:
            _show_first(result, self.limit or _LIMIT)
        else:
            super().result(result)


@dataclass(frozen=True)
class ResultOutput(Output):
    """Rows that the database computes, and so can also keep."""

    table: Annotated[str | None, _option("Write a table in the database instead.", "NAME")] = None
    view: Annotated[
        str | None, _option("Make a view instead, which follows the source, the model and a cost table.", "NAME")
    ] = None
    replace: Annotated[bool, _option("Swap a table or view of that name.", None, "--replace")] = False
    sql: Annotated[bool, _option("Print the query, and do not run it.", None, "--sql")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.replace and not self.changes_database:
            terminal.tell("--replace has no effect without --table or --view.", "Warning")

    def _destinations(self) -> list[str]:
        others = {"--table": self.table is not None, "--view": self.view is not None, "--sql": self.sql}
        return super()._destinations() + [flag for flag, is_given in others.items() if is_given]

    @property
    def changes_database(self) -> bool:
        return self.table is not None or self.view is not None

    def result(self, result: sqlbayes.Result) -> None:
        if self.sql:
            terminal.write_line(result.sql)
        elif self.table is not None:
            result.to_table(self.table, self.replace)
            terminal.tell(f"Wrote the table '{self.table}'.")
        elif self.view is not None:
            result.to_view(self.view, self.replace)
            terminal.tell(f"Made the view '{self.view}'.")
        else:
            super().result(result)


@dataclass(frozen=True)
class PortableOutput(ResultOutput):
    """Rows whose query can also be written for another engine."""

    dialect: Annotated[
        str | None, _option("Print the query for this engine, such as snowflake.", "DIALECT", "--dialect")
    ] = None

    def _destinations(self) -> list[str]:
        return super()._destinations() + (["--dialect"] if self.dialect and not self.sql else [])

    def result(self, result: sqlbayes.Result) -> None:
        if self.dialect:
            terminal.write_line(result.sql_for(self.dialect))
        else:
            super().result(result)


def _show_first(result: sqlbayes.Result, limit: int) -> None:
    """The first rows as a table. Columns that do not fit the screen continue below."""
    import pandas as pd

    rows, width = result.head(limit + 1), shutil.get_terminal_size().columns if terminal.is_screen() else None
    with pd.option_context("display.precision", 4, "display.unicode.east_asian_width", True):
        sizes: dict[str, Any] = {"line_width": width, "max_cols": _WIDEST_TABLE, "max_colwidth": _WIDEST_CELL}
        table = rows.head(limit).to_string(index=False, na_rep="", **sizes)
    terminal.write_line(table if len(rows) else "  ".join(rows.columns))
    if len(rows) > limit or len(rows.columns) > _WIDEST_TABLE:
        terminal.tell("This is only a part. For every row and column, use --out FILE, --format csv or a pipe.")


def write_query(query: str, path: str | None) -> None:
    """Print SQL, or write it to a file that appears whole or not at all."""
    if path is None:
        terminal.write_line(query)
        return
    from sqlbayes.io.outputs import replacing

    with replacing(path) as partial_file:
        partial_file.write_bytes(f"{query}\n".encode())
    terminal.tell(f"Wrote '{path}'.")
