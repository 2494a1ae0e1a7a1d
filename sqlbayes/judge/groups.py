"""The groups that `by` makes of some rows: one for each value of a column, in order, and NULL last."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Sql

MAX_GROUPS = 10_000
KEY = s.column("group_key")


def column(source: Relation, by: object) -> Column | None:
    """The column that the option `by` names."""
    if by is None:
        return None
    if not isinstance(by, str):
        raise Error(f"by must name one column, not {quoted(by)}. Join several into one in a query.")
    found = source.column(by, "by column")
    if found.storage is Storage.OTHER:
        raise Error(f"by needs plain values, but the column {quoted(found.name)} is {found.type}. Name another.")
    return found


def refuse_clash(by: Column, columns: Iterable[str]) -> None:
    if by.name in columns:
        raise Error(f"The by column {quoted(by.name)} would clash with a column of the result. Rename it in a query.")


def key(dialect: Dialect, by: Column | None) -> Sql:
    """A row's `group_key`: its value as it is stored, or 0 without groups. NaN is in the group of NULL."""
    if by is None:
        return s.named(s.integer(0), KEY.name)
    reader = Reader(dialect)
    value = reader.grouping(by)
    return s.named(s.case((reader.is_filled(by), value)) if by.storage is Storage.FRACTION else value, KEY.name)


@dataclass(frozen=True)
class Groups:
    values: pd.Series
    """In the column's own type, and under its name."""
    text: Sql
    """A `group_key` as a text that is the same in every query, and never NULL."""
    texts: pd.Index

    @classmethod
    def of(cls, engine: Engine, rows: Sql, by: Column) -> "Groups":
        """The groups of rows that have a `group_key`."""
        reader, own = Reader(engine.dialect), replace(by, name=KEY.name, alias=None)
        written = s.coalesce(reader.level(own), reader.text(own))  # An infinite number has no level.
        text = s.case((s.is_null(KEY), s.text("")), otherwise=s.concat(s.text("="), written))
        found = engine.frame(s.select(KEY, s.named(text, "text"), source=rows, group=[KEY], limit=MAX_GROUPS + 1), [by])
        if len(found) > MAX_GROUPS:
            raise Error(
                f"The column {quoted(by.name)} has over {MAX_GROUPS:,} values, and by gives a group for each. "
                "Coarsen it in a query, as a time to its month."
            )
        found = found.sort_values(KEY.name, ignore_index=True)
        return cls(found[KEY.name].rename(by.name), text, pd.Index(found["text"], dtype=object))


def fetch(engine: Engine, steps: Steps, step: str, groups: Groups | None, limit: int | None = None) -> pd.DataFrame:
    """The rows of a step of numbers, with each `group_key` as the position of its group."""
    numbers = [s.column(name) for name in steps.columns(step) if name != KEY.name]
    text = [s.named(groups.text, "group_text")] if groups else []
    frame = engine.frame(steps.finish(s.select(*text, *numbers, source=steps.table(step), limit=limit)))
    places = groups.texts.get_indexer(pd.Index(frame.pop("group_text"), dtype=object)) if groups else 0
    return frame.assign(group_key=places)
