"""What a model is: the spec of what to fit, and the numbers that fitting gave."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sqlbayes.model.features import Feature
from sqlbayes.model.options import Options
from sqlbayes.model.statistics import Key, Statistics
from sqlbayes.query.values import Classes

MAX_CLASSES = 2_000
MAX_SEGMENTS = 10_000
MAX_FEATURES = 5_000
MAX_BLOCK_FEATURES = 500
MAX_LEVELS = 5_000_000
MAX_CELLS = 50_000_000
"""Of one column: its levels or words, times the classes."""
MAX_TERMS = 250_000
"""Of a scoring query: its columns, or in `qda` their pairs, times the classes."""


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    title: str
    """As a sentence names it."""
    options: tuple[str, ...]
    """Those that it reads, among the options that only some kinds do."""
    block: type[Any] | None = None
    """The `Family` of the gaussian columns, if they share a covariance."""
    learner: str | None = None
    """The module of `learn` that fits it. Without one, the parameters follow from the counts."""
    scorers: Callable[["Spec"], list[Any]] | None = None
    """Gives the families that score its features, if those are not the ones that count them."""

    @property
    def adds_up(self) -> bool:
        return self.learner is None

    @property
    def is_blend(self) -> bool:
        return self.name == "blend"


class Entrant(NamedTuple):
    """A candidate of `kind="auto"`, and its held-out log loss."""

    name: str
    log_loss: float | None
    note: str = ""


@dataclass(frozen=True)
class Spec:
    target: str
    label_type: str
    features: tuple[Feature, ...]
    kind: Kind
    options: Options
    source: str | None = None
    """The table, file or query that it was fitted on."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The source's other columns, and why each is no feature."""
    by: Feature | None = None
    """The column whose levels are the segments. It is read as a categorical feature is, but is not one."""
    race: tuple[Entrant, ...] = ()
    """What `kind="auto"` tried, the winner first."""
    word_rule: int = 2
    """1: a run of letters is a word in every script. 2: in scripts without spaces, each pair of characters is."""

    row_weight: float = 1.0
    """What one row of evidence weighs. Under survey weights it is Σw² / Σw, which gives the effective sample size."""
    entity: str | None = None
    """The column whose rows belong together, such as a customer's."""
    leaks: tuple[str, ...] = ()
    """The features that all but gave the label away."""
    files: frozenset[Path] = frozenset()
    """Those that this process read its rows from, which no output may replace. They are not stored."""

    @cached_property
    def numbering(self) -> dict[str, int]:
        """The number that sql/steps knows each feature by."""
        return {feature.name: number for number, feature in enumerate(self.features)}

    @cached_property
    def standardised(self) -> tuple[Feature, ...]:
        """The numbers of a blend's blocks."""
        return tuple(feature for feature in self.features if feature.scale)

    @property
    def inputs(self) -> tuple[Feature, ...]:
        """All that scoring reads from a row."""
        return self.features if self.by is None else (*self.features, self.by)

    def distributed(self, *distributions: str) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if feature.distribution in distributions)

    def positive_among(self, classes: Classes) -> int:
        given = self.options.positive
        return classes.texts.index(given) if given in classes.texts else len(classes) - 1

    @property
    def label_origin(self) -> str:
        """What the classes are matched as: `number`, `boolean` or `text`."""
        return Classes((), self.label_type).storage.origin

    @cached_property
    def block(self) -> tuple[Feature, ...]:
        """The columns that share a covariance."""
        return self.distributed("gaussian") if self.kind.block else ()


def _now() -> datetime:
    return datetime.now(timezone.utc).replace(microsecond=0)


def _md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


@dataclass(frozen=True, eq=False)
class Fitted:
    """One version of a model."""

    spec: Spec
    counts: Statistics
    parameters: Statistics
    version: int = 0
    fitted_at: datetime = field(default_factory=_now)
    batches: frozenset[str] = frozenset()
    decay: float = 1.0
    """The product of the factors by which updates have multiplied the counts."""

    @cached_property
    def classes(self) -> Classes:
        return Classes(self.counts.classes, self.spec.label_type)

    def apart(self) -> Iterator[tuple[str, "Fitted"]]:
        """Each segment that was large enough to fit, and its own model."""
        counts, shared = self.counts.apart(), self.parameters.only("temperature", "term_weight")
        for name, own in self.parameters.apart().items():
            yield name, Fitted(self.spec, replace(counts[name], classes=own.classes), own.plus(shared))

    @property
    def positive(self) -> int:
        """The position of the class that log odds are about, when there are two."""
        return self.spec.positive_among(self.classes)

    def levels(self, feature: Feature) -> pd.Index:
        """Those that were counted of a column of levels, or of the column of segments."""
        if feature == self.spec.by:
            return self.counts.segments
        return self.counts.grid(Key("count", feature.name)).levels

    def had_gaps(self, feature: Feature) -> bool:
        """Whether more than a hundredth of the training rows had no value in the column."""
        key = Key("count", feature.name)
        filled = self.counts.grids[key].values if key in self.counts.grids else self.counts.vector(key)
        return bool(filled.sum() < 0.99 * self.counts.vector(Key("count")).sum())

    @cached_property
    def shape(self) -> str:
        """A digest of what a query depends on when it reads this model's parameters from the table."""
        parts = [
            f"kind:{self.spec.kind.name}",
            *(f"type:{feature.type.name}:{feature.name}" for feature in self.spec.features),
            *(f"class:{text}" for text in self.classes.texts),
            *([f"by:{self.spec.by.column}"] if self.spec.by else []),
        ]
        return _md5("".join(sorted(map(_md5, parts))))
