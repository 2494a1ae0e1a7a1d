"""Running the files of sql/steps over a model's long table on the embedded DuckDB, whichever engine holds the rows."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import cast

import pandas as pd
from duckdb import DuckDBPyConnection

from sqlbayes.model import frames
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Statistics, stacked
from sqlbayes.query import step_files
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.base import verbatim
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query
from sqlbayes.query.values import Classes

CELL_TYPES = {
    "segment": "VARCHAR",
    "statistic": "VARCHAR",
    "feature": "BIGINT",
    "level": "VARCHAR",
    "feature2": "BIGINT",
    "class": "VARCHAR",
    "value": "DOUBLE",
}
"""The columns of counts and parameters in the steps."""


class Embedded(Steps):
    """Steps whose files stay text, as parsing them would take longer than running them. No name may repeat."""

    def __init__(self, cursor: DuckDBPyConnection) -> None:
        super().__init__(DUCKDB)
        self._cursor = cursor

    def include(self, file: str, *, once: Sequence[str] = (), **integers: int) -> None:
        for name, body in step_files.bodies(file):
            self.add(name, cast(Query, verbatim(body)), columns=["*"])

    def alias(self, name: str, step: str) -> None:
        self.add(name, s.select(s.STAR, source=s.table(step)))

    def values(self, name: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], comment: str = "") -> str:
        return self.frame(name, pd.DataFrame(rows, columns=list(types), dtype=object), types)

    def frame(self, name: str, rows: pd.DataFrame, types: Mapping[str, str]) -> str:
        frames.register(self._cursor, f"given_{name}_frame", rows)
        typed = (s.named(s.cast(s.column(column), kind), column) for column, kind in types.items())
        return self.add(name, s.select(*typed, source=s.table(f"given_{name}_frame")))

    def union(self, name: str, steps: Sequence[str], types: Mapping[str, str], comment: str | None = None) -> None:
        nothing = (s.named(s.cast(s.NULL, kind), column) for column, kind in types.items())
        parts = [s.select(*nothing, where=s.FALSE), *(s.select(s.STAR, source=s.table(step)) for step in steps)]
        self.add(name, s.union_all(parts, by_name=True))

    def rows(self, step: str) -> pd.DataFrame:
        statement = DUCKDB.render(self.finish(s.select(s.STAR, source=s.table(step))))
        logging.getLogger("sqlbayes").debug("%s", statement)
        return frames.fetched(self._cursor.sql(statement))

    def results(self, steps: Sequence[str]) -> pd.DataFrame:
        """The rows of steps that have `segment`, `statistic`, `value` and some of the key, with their `part`."""
        self.union("results", steps, CELL_TYPES)
        self.include("embedded/named")
        return self.rows("named")


def part_key(number: int) -> str:
    """Parts sort in the order of their numbers."""
    return f"{number:03}"


@contextmanager
def over_cells(spec: Spec, rows: pd.DataFrame) -> Iterator[Embedded]:
    """Steps that start with the spec's `features`, and these rows of a long table as `cells`."""
    with frames.embedded().cursor() as cursor:
        steps = Embedded(cursor)
        add_features(steps, spec)
        frames.register(cursor, "given_rows", rows)
        steps.include("embedded/cells")
        yield steps


@contextmanager
def over_models(spec: Spec, models: Sequence[Statistics]) -> Iterator[Embedded]:
    """Steps that start with `every_count` of these models, each a part."""
    parts = (own.rows.assign(part=part_key(number), in_whole=1) for number, own in enumerate(models))
    with over_cells(spec, stacked(parts)) as steps:
        steps.include("embedded/models")
        yield steps


def add_features(steps: Steps, spec: Spec) -> None:
    steps.values(
        "features",
        {"feature": "BIGINT", "name": "VARCHAR", "distribution": "VARCHAR", "block": "BIGINT"},
        [(i, f.name, f.distribution, 0 if spec.kind.block else i) for i, f in enumerate(spec.features)],
        "the columns, by the numbers that the steps know them by",
    )


def split(spec: Spec, results: pd.DataFrame, parts: Iterable[int]) -> list[Statistics]:
    """The results of each part, over the classes that occur in it."""
    found = (results[results["part"] == part].drop(columns="part") for part in parts)
    return [
        Statistics(Classes.sorted(own["class"].dropna().unique(), spec.label_type).texts, own, spec.by is not None)
        for own in found
    ]
