"""The options of `fit`, each declared once.

Its check, its row in a model's table and its flag follow from the declaration. Tests hold the estimator's
parameters, the macros' arguments and the table in docs/python.md to it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from sqlbayes.model import checks
from sqlbayes.model.checks import AUTO
from sqlbayes.model.registry import COLUMN_TYPES, KINDS

# What an option may take, and how that is checked.
_CHECKS: dict[str, Callable[[object, str], object]] = {
    "switch": checks.switch,
    "number": checks.between,
    "share": checks.share,
    "whole number": checks.whole,
    "column": checks.column,
    "entity": checks.entity,
    "columns": checks.names,
    "class": checks.label,
    "kind": checks.kind,
    "types": checks.types,
    "priors": checks.priors,
    "bins": checks.bins,
    "vocabulary": checks.vocabulary,
    "phrase length": checks.phrase_length,
    "bin count": checks.bin_count,
    "bin share": checks.bin_share,
    "directions": checks.directions,
    "values": checks.values,
}


@dataclass(frozen=True)
class Option:
    """An option of `fit`. `takes` names the shape of its value, such as `switch`, `number` or `columns`."""

    name: str
    default: Any
    takes: str
    meaning: str


def _option(default: Any, takes: str, meaning: str) -> Any:
    return field(default=default, metadata={"takes": takes, "meaning": meaning})


@dataclass(frozen=True)
class Options:
    """Checked options. In a fitted model, classes are named by their texts."""

    kind: str = _option(
        "blend", "kind", f"One of {', '.join(KINDS)}, or {AUTO} to race the blend against the scorecard."
    )
    features: tuple[str, ...] | None = _option(
        None, "columns", "The columns to use. By default, all but the target and the weight."
    )
    exclude: tuple[str, ...] | None = _option(None, "columns", "Columns to leave out.")
    types: Mapping[str, str] | None = _option(
        None, "types", f"A type by column: {', '.join(COLUMN_TYPES)}. Others are inferred."
    )
    smoothing: float = _option(1.0, "number", "Laplace's alpha. 0 gives maximum likelihood.")
    priors: Mapping[Any, float] | str | None = _option(
        None, "priors", "uniform, or a probability by class. By default, they are learned."
    )
    positive: Any = _option(  # noqa: RUF009
        None, "class", "Of two classes, the one that log odds and curves are about. By default, the last."
    )
    weight: str | None = _option(None, "column", "A numeric column: how much each row counts.")
    frequencies: bool | None = _option(
        None, "switch", "Whether the weights count rows, or are survey weights. By default, the values decide."
    )
    entity: str | bool | None = _option(
        None, "entity", "A column whose rows belong together, such as a customer's. By default, a repeated identifier."
    )
    unbiased: bool = _option(False, "switch", "Divide variances by the degrees of freedom, as R does.")
    shrinkage: float = _option(0.0, "share", "From 0 to 1: pulls a covariance toward its diagonal.")
    bins: Mapping[str, tuple[float, ...]] | int | None = _option(
        None, "bins", "How many quantile bins: 24 in a blend, else 10. Or inner edges by column, which make it binned."
    )
    vocabulary: tuple[str, ...] | int = _option(
        50_000, "vocabulary", "How many of the commonest words to use, or the words."
    )
    calibrate: bool = _option(False, "switch", "Fit a temperature and class intercepts to out-of-fold scores.")
    l2: float = _option(1.0, "number", "The penalty of logistic.")
    pairs: int | None = _option(
        None, "whole number", "At most how many two-column tables a scorecard has. 0 gives the classic card."
    )
    ngrams: int = _option(1, "phrase length", "2 or 3: runs of up to that many neighbouring words are words too.")
    by: str | None = _option(None, "column", "Fit a model for each value of this column.")
    max_bins: int | None = _option(None, "bin count", "At most how many bins each column of a scorecard has.")
    min_bin: float | None = _option(None, "bin share", "The least share of the rows in each bin of a scorecard.")
    monotone: Mapping[str, str] | str | None = _option(
        None, "directions", "By column, which way a scorecard's risk may go: up, down or auto. Or auto, for all."
    )
    special: Mapping[str, tuple[float | str, ...]] | None = _option(
        None, "values", "By column, the values that a scorecard gives a bin of their own."
    )

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Options":
        """The keyword arguments of a call that fits. None stands for a default of None."""
        declared = {option.name: option for option in FIT_OPTIONS}
        checks.refuse_unknown(given, list(declared))
        values: dict[str, Any] = {
            name: _CHECKS[declared[name].takes](value, name)
            for name, value in given.items()
            if value is not None or declared[name].default is not None
        }
        if values.get("priors") == "learned":
            del values["priors"]
        return cls(**values)

    @property
    def given(self) -> list[str]:
        """The options that differ from their defaults."""
        return [option.name for option in FIT_OPTIONS if getattr(self, option.name) != option.default]

    @property
    def prior_rule(self) -> str:
        """`learned`, `uniform` or `given`."""
        return "given" if isinstance(self.priors, Mapping) else self.priors or "learned"

    @property
    def bin_count(self) -> int:
        return self.bins if isinstance(self.bins, int) else 24 if self.kind == "blend" else 10

    @property
    def edges(self) -> Mapping[str, tuple[float, ...]]:
        return self.bins if isinstance(self.bins, Mapping) else {}

    @property
    def words(self) -> tuple[str, ...]:
        return self.vocabulary if isinstance(self.vocabulary, tuple) else ()


FIT_OPTIONS = tuple(Option(own.name, own.default, **own.metadata) for own in fields(Options) if own.metadata)
