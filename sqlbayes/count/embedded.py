"""A model's long table as the input of sql/steps on the embedded DuckDB, and their results as such a table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import pandas as pd

from sqlbayes.model import embedded
from sqlbayes.model.embedded import EmbeddedSteps
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Statistics, stacked
from sqlbayes.query.steps import Steps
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


class Embedded(EmbeddedSteps):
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
    with embedded.embedded().cursor() as cursor:
        steps = Embedded(cursor)
        add_features(steps, spec)
        embedded.register(cursor, "given_rows", rows)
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
    cells, numbers = results.drop(columns="part"), results["part"].to_numpy()
    found = (cells if (numbers == part).all() else cells[numbers == part] for part in parts)
    return [
        Statistics(Classes.sorted(own["class"].dropna().unique(), spec.label_type).texts, own, spec.by is not None)
        for own in found
    ]
