"""A relation: rows that a query can read, with the names and types of their columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sqlglot import exp

from sqlbayes.errors import Error, listed, quoted, suggestion
from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Query, Sql

if TYPE_CHECKING:
    import pandas as pd


class Storage(Enum):
    """How an engine holds a column, as far as a model cares."""

    BOOLEAN = "boolean"
    INTEGER = "integer"
    FRACTION = "fraction"
    TEXT = "text"
    DATE = "date"
    OTHER = "other"
    UNKNOWN = "unknown"
    """Known only when the query runs, as in a macro."""

    @property
    def is_number(self) -> bool:
        return self in (Storage.INTEGER, Storage.FRACTION)

    @property
    def origin(self) -> str:
        """What levels from such a column are matched as: `number`, `boolean` or `text`."""
        return "number" if self.is_number else "boolean" if self is Storage.BOOLEAN else "text"


class Form(Enum):
    """A type whose cast to text differs among engines or settings. The value names the operation that does not."""

    DATE = "date_text"
    TIMESTAMP = "timestamp_text"
    ZONED = "zoned_text"
    INTERVAL = "interval_text"
    MONTHS = "months_text"
    PADDED = "padded_text"
    WIDE = "wide_text"
    """A decimal with more digits than a double."""


_FORMS = {r"DATE": Form.DATE, r"TIMESTAMP": Form.TIMESTAMP, r"DECIMAL\((1[6-9]|[23]\d),[1-9]\d*\)": Form.WIDE}
_STORAGES = {
    r"BOOLEAN": Storage.BOOLEAN,
    r"(TINY|SMALL|BIG)INT|INTEGER|DECIMAL\(\d+,0\)": Storage.INTEGER,
    r"FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)": Storage.FRACTION,
    r"VARCHAR|UUID": Storage.TEXT,
    r"DATE|TIMESTAMP": Storage.DATE,
}


def storage_of(portable_type: str) -> Storage | None:
    """The storage of one of the types that a label may have, or None for any other text."""
    return next((kind for names, kind in _STORAGES.items() if re.fullmatch(names, portable_type)), None)


@dataclass(frozen=True)
class Column:
    name: str
    storage: Storage
    type: str = "VARCHAR"
    """The nearest type that every engine has, under DuckDB's name for it."""
    plain: bool = True
    """Whether the engine's own type is that one. An enum, for one, is not."""
    alias: str | None = None
    """Another name that queries must read it by."""
    assumed: bool = False
    """Whether it is in a table that cannot be seen from here, and so may really be of any type."""
    form: Form | None = None
    old_levels: tuple[str, ...] = ()
    """A stored model's levels that are the engine's own cast of a value, where its `form` has another text."""
    is_list: bool = False
    """Whether each value is a list of plain values."""

    @classmethod
    def typed(cls, name: str, portable_type: str, *, plain: bool = True) -> Column:
        form = next((form for names, form in _FORMS.items() if re.fullmatch(names, portable_type)), None)
        return cls(name, storage_of(portable_type) or Storage.OTHER, portable_type, plain, form=form)

    @property
    def sql(self) -> Sql:
        return s.column(self.alias or self.name)


def find(name: str, among: Iterable[str]) -> list[str]:
    """The name itself if it is there, or else those that differ from it only by letter case."""
    alike = [other for other in among if other.lower() == name.lower()]
    return [name] if name in alike else alike


@dataclass(frozen=True, eq=False)
class Relation:
    rows: exp.Table | Sql
    """A table, or a query without its parentheses."""
    columns: tuple[Column, ...]
    description: str = "the source"
    reads: frozenset[str] = frozenset()
    """Names that it may use for tables, which a query around it must not give to a step."""
    ordered: bool = False
    """Whether its rows have an order that a result must keep."""
    durable: bool = True
    """Whether it will still be there for a view after this connection closes."""
    read_once: bool = False
    """Whether a second scan is costly, or may give other rows."""
    paths: tuple[Path, ...] = ()
    index: pd.Index | None = None
    levelled: frozenset[str] = frozenset()
    """Columns that the source declares to hold levels, even if those are numbers."""
    leases: tuple[object, ...] = field(default=(), repr=False)
    """Temporary tables and files that last as long as something refers to them."""
    made_from: Relation | None = None
    """The source that the user gave, if this is derived from it or holds its rows."""

    def named(self, alias: str = "source") -> Sql:
        """The relation, ready for a FROM clause."""
        heading = exp.TableAlias(this=s.identifier(alias))
        if isinstance(self.rows, exp.Table):
            return exp.Table(**{**self.rows.args, "alias": heading})
        return exp.Subquery(this=self.rows, alias=heading)

    @property
    def table_name(self) -> tuple[str, ...] | None:
        """The parts of its name, unless it is a query."""
        return tuple(part.name for part in self.rows.parts) if isinstance(self.rows, exp.Table) else None

    def held_in(self, table: str, *leases: object) -> Relation:
        """This relation, once its rows are in a temporary table."""
        return replace(self._followed_by(s.table(table)), reads=frozenset(), durable=False, leases=leases)

    def derived(self, query: Query, columns: Sequence[Column] | None = None) -> Relation:
        """A query over this relation, as a relation."""
        kept = self.columns if columns is None else tuple(columns)
        return replace(self._followed_by(query), columns=kept, ordered=False, paths=(), index=None)

    def _followed_by(self, rows: Sql) -> Relation:
        return replace(self, rows=rows, read_once=False, made_from=self.made_from or replace(self, leases=()))

    @cached_property
    def _by_lower_name(self) -> dict[str, dict[str, Column]]:
        groups: dict[str, dict[str, Column]] = {}
        for column in self.columns:
            groups.setdefault(column.name.lower(), {})[column.name] = column
        return groups

    def has(self, name: str) -> bool:
        return name.lower() in self._by_lower_name

    def column(self, name: str, role: str = "column") -> Column:
        """The column of that name, in any letter case that leaves no doubt."""
        alike = self._by_lower_name.get(name.lower(), {})
        matches = find(name, alike)
        if len(matches) > 1:
            raise Error(f"The {role} {quoted(name)} could be any of {listed(matches)}. Spell it exactly.")
        if not matches:
            hint = suggestion(name, (column.name for column in self.columns))
            raise Error(f"The {role} {quoted(name)} is not in {self.description}. {hint}")
        return alike[matches[0]]

    def fresh_name(self, wanted: str) -> str:
        """A name for a new column that none of these has."""
        while self.has(wanted):
            wanted += "_"
        return wanted
