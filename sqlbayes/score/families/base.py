"""What every family provides: what it counts, and its terms in the log-sum. sql/steps/estimate has its formulas."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlbayes.errors import Error, quoted
from sqlbayes.model.features import Feature
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Array, Floats, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes.words import Words


@dataclass(frozen=True)
class LevelCount:
    """Count the rows by level. `level` gives the text for a column such as `read`, or for a copy of its `value`."""

    key: Key
    read: Column
    value: Sql
    """What to group the rows by, which is quicker than their text."""
    level: Callable[[Column], Sql]


@dataclass(frozen=True)
class WordCount:
    """Count the rows that hold each word, and if asked its occurrences."""

    feature: Feature
    text: Sql
    occurrences: bool


@dataclass(frozen=True)
class Total:
    """Sum a product of values over the rows, or for the statistic `count`, count the rows that have one."""

    key: Key
    factors: tuple[Sql, ...]


@dataclass(frozen=True)
class Fault:
    """Refuse the rows if one meets the condition. `{}` in the complaint stands for that row's value."""

    column: Column
    condition: Sql
    complaint: str


Measure = LevelCount | WordCount | Total | Fault


@dataclass(frozen=True)
class Measures:
    levels: list[LevelCount]
    words: list[WordCount]
    totals: list[Total]
    faults: list[Fault]

    @classmethod
    def of(cls, measures: Iterable[Measure]) -> "Measures":
        sorts: dict[type, list[Any]] = {LevelCount: [], WordCount: [], Total: [], Fault: []}
        for measure in measures:
            sorts[type(measure)].append(measure)
        return cls(*sorts.values())


@dataclass(frozen=True)
class Linear:
    """Part of a linear score: the names of terms, and a row of coefficients per term. None is the intercept."""

    terms: list[str | None]
    coefficients: Floats


class Family(ABC):
    """A family, for those features of a spec that belong to it."""

    distribution = ""
    """Its name in sql/steps/estimate."""
    estimates: tuple[str, ...] = ()
    """The files there that turn its counts into parameters, in order."""
    options: tuple[str, ...] = ()
    """Those that it reads, among the options that only some columns need."""
    is_table = False
    """Whether a blend counts it as a table of levels or bins, in place of these estimates."""
    looks_up = True
    """Whether its terms read grids, and are not arithmetic on the row alone."""

    def __init__(self, spec: Spec, features: tuple[Feature, ...]) -> None:
        self.spec = spec
        self.features = features

    def measures(self, rows: Labelled) -> Iterable[Measure]:
        """What to gather from the rows, besides the moments of gaussian columns."""
        return ()

    def check(self, counts: Statistics) -> None:  # noqa: B027
        """Refuse what the counts show to be wrong with the rows."""

    def given_levels(self, feature: Feature) -> Sequence[str]:
        """The levels that get a parameter even if no row has them."""
        return ()

    def remarks(self, fitted: Fitted) -> Iterable[str]:
        """What the user should be warned of after a fit."""
        return ()

    @abstractmethod
    def terms(self, scope: Scope) -> Iterable[Term]:
        """What the features add to each class's score. It is never NULL."""

    def evidence(self, scope: Scope) -> Iterable[Term | Words]:
        """The lines of an explanation, which add up to the terms, but for a constant per row."""
        return self.terms(scope)

    @abstractmethod
    def describe(self, fitted: Fitted) -> Iterable[tuple[Key, Array]]:
        """The parameters as a person would name them."""

    def linear(self, fitted: Fitted) -> Iterable[Linear]:
        raise Error(
            f"This {self.spec.kind.name} model is not linear in {quoted(self.features[0].name)}, so it has no "
            "coefficients. Read parameters(), or fit with kind='lda' or kind='logistic'."
        )


def number_faults(column: Column, reader: Reader) -> Iterator[Fault]:
    """Text that is no number, in a column that must hold numbers."""
    if column.storage is Storage.TEXT:
        unreadable = s.every(reader.is_filled(column), s.is_null(reader.number(column)))
        yield Fault(column, unreadable, "holds {}, which is not a number. Clean it, or make the column categorical.")


INFINITE = "holds a value that is infinite, or too large to square. Replace it with NULL, or rescale the column."


def infinity_fault(column: Column, reader: Reader) -> Fault:
    return Fault(column, s.negation(reader.is_finite(reader.known_number(column))), INFINITE)
