"""The groups that `by` makes of some rows: one for each value of a column, in order, and NULL last."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted
from sqlbayes.judge import grouping
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.syntax import Sql

MAX_GROUPS = 10_000


@dataclass(frozen=True)
class Groups:
    values: pd.Series
    """In the column's own type, and under its name."""
    keys: pd.Index
    """The text by which a query names each."""

    @classmethod
    def of(cls, engine: Engine, rows: Sql, by: Column) -> "Groups":
        """`rows` have the column `grouping.GROUP`."""
        found = engine.frame(grouping.distinct(engine.dialect, rows, by, MAX_GROUPS + 1), [by])
        if len(found) > MAX_GROUPS:
            raise Error(
                f"The column {quoted(by.name)} has over {MAX_GROUPS:,} values, and by gives a group for each. "
                "Coarsen it in a query, as a time to its month."
            )
        found = found.sort_values("group", ignore_index=True)
        return cls(found["group"].rename(by.name), pd.Index(found["key"], dtype=object))

    def __len__(self) -> int:
        return len(self.keys)

    def places(self, keys: pd.Series) -> NDArray[np.intp]:
        """The position of each key's group."""
        return self.keys.get_indexer(pd.Index(keys, dtype=object))

    def split(self, lines: NDArray[Any], keys: pd.Series) -> list[NDArray[Any]]:
        """The lines of each group, given the key of each line."""
        places = self.places(keys)
        return np.split(lines[np.argsort(places, kind="stable")], np.bincount(places).cumsum()[:-1])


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
