"""Naive Bayes, in which each column is scored by the distribution of its own type. `text` has those of words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model.features import ColumnType, Computed, Feature, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Kind
from sqlbayes.model.statistics import Array, Floats, Grid, Key, Statistics
from sqlbayes.query import syntax as s
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import NUMBER, level_text, one_case
from sqlbayes.score.families import base
from sqlbayes.score.families.base import Family, Fault, LevelCount, Linear, Measure, Total
from sqlbayes.score.scope import Scope, Term
from sqlbayes.score.shapes import lookup, parabola

_BOOLEANS = ("false", "true")
_MAX_INSPECTED = 2_000
_MIN_SPARSE_LEVELS = 100
# Spelled out, as pandas may hand the pattern to Arrow, whose \s is ASCII only. U+3000 is Unicode's last space.
_OTHER_SPACES = "".join(c for c in map(chr, range(0x3001)) if c.isspace() and c != " ")
_LOOSE = f"^ | $|  |[{_OTHER_SPACES}]"

_LARGEST_COUNT = 1e15

NAIVE_BAYES = Kind("naive_bayes", "naive Bayes", options=("smoothing", "unbiased"))


def bin_names(edges: tuple[float, ...]) -> list[str]:
    """`(-inf, 2.5)`, `[2.5, inf)`"""
    bounds = ["-inf", *(str(level_text(edge)) for edge in edges), "inf"]
    return [f"{'[' if place else '('}{bounds[place]}, {bounds[place + 1]})" for place in range(len(edges) + 1)]


def level_of(feature: Feature, column: Column, reader: Reader) -> Sql:
    """The text under which a row's value is counted."""
    if _is_boolean(feature):
        # What is no boolean keeps its text, for `check` to name.
        return s.coalesce(reader.level(column, "boolean"), s.case((reader.is_filled(column), reader.text(column))))
    return reader.level(column, feature.origin)


def bin_count(key: Key, feature: Feature, rows: Labelled) -> LevelCount:
    column, reader = rows.read(feature), rows.reader
    *numbers, last = map(s.integer, range(len(feature.edges) + 1))
    # NULL and NaN are below no edge, so only the last bin has to test for them.
    numbers.append(s.case((s.not_null(reader.known_number(column)), last)))
    number = s.bisect(reader.number(column), list(map(rows.dialect.number, feature.edges)), numbers)
    return LevelCount(key, Computed(feature.name, Storage.INTEGER, "INTEGER", value=number), number, reader.text)


class Categorical(Family):
    distribution, estimates, options = "categorical", ("levels", "categorical"), ("smoothing",)
    is_table = True

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        reader = rows.reader
        for feature in self.features:
            column, key = rows.read(feature), Key("count", feature.name)
            if feature.is_binned or feature.origin == "number":
                yield from base.number_faults(column, reader)
            if feature.is_binned:
                yield base.infinity_fault(column, reader)
                yield bin_count(key, feature, rows)
            else:
                yield LevelCount(key, column, reader.grouping(column), partial(level_of, feature, reader=reader))

    def check(self, counts: Statistics) -> None:
        for feature in self.features:
            if _is_boolean(feature):
                levels = counts.grid(Key("count", feature.name)).levels
                if others := [level for level in levels if level not in _BOOLEANS]:
                    raise Error(
                        f"The yes-or-no column {quoted(feature.name)} holds {listed(others, 3)}, which is neither "
                        "true nor false. Clean it, or make the column categorical."
                    )

    def given_levels(self, feature: Feature) -> Sequence[str]:
        if feature.is_binned:
            return [str(number) for number in range(len(feature.edges) + 1)]
        return _BOOLEANS if feature.type.reads is Reads.BOOLEANS else ()

    def remarks(self, fitted: Fitted) -> Iterator[str]:
        for feature in self.features:
            counts = fitted.counts.grid(Key("count", feature.name))
            levels = counts.levels
            if len(levels) >= _MIN_SPARSE_LEVELS and counts.values.sum() / 2 < len(levels) <= counts.values.sum():
                yield (
                    f"The column {quoted(feature.name)} has {len(levels):,} levels, most of them in one row, so it "
                    "can tell little about new rows. Group its values in a query, as a time by its hour or weekday."
                )
            if feature.origin != "text":
                continue
            if alike := lookalikes(levels):
                yield (
                    f"The column {quoted(feature.name)} has levels that differ only by case or spaces, and are "
                    f"counted apart: {listed(alike, 4)}. If they are one level, clean the column."
                )
            first = levels[:_MAX_INSPECTED].tolist()
            others = [level for level in first if not re.match(NUMBER, level)]
            if len(first) >= 20 and 0 < len(others) <= len(first) / 10:
                yield (
                    f"The column {quoted(feature.name)} is categorical, though it holds numbers but for "
                    f"{listed(others, 3)}. If it is a measurement, turn these into NULL."
                )

    def terms(self, scope: Scope) -> Iterator[Term]:
        for feature in self.features:
            yield Term(feature.name, lookup.by_level(scope, _logs(feature), feature), feature)

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        for feature in self.features:
            grid = _named(feature, fitted)
            yield Key("probability", feature.name), Grid(grid.levels, np.exp(grid.values))

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        for feature in self.features:
            grid = _named(feature, fitted)
            if feature.type.reads is Reads.BOOLEANS:
                false, true = grid.values
                yield Linear([None, feature.name], np.array([false, true - false]))
            else:
                yield Linear([f"{feature.name}={level}" for level in grid.levels], grid.values)


def _is_boolean(feature: Feature) -> bool:
    return feature.type.reads is Reads.BOOLEANS or feature.origin == "boolean"


def _logs(feature: Feature) -> Key:
    return Key("log_probability", feature.name)


def _named(feature: Feature, fitted: Fitted) -> Grid:
    """The log probabilities in order, with bins named by their ranges."""
    grid = fitted.parameters.grid(_logs(feature))
    if not feature.is_binned:
        return grid.where(grid.levels.argsort())
    return Grid(pd.Index(bin_names(feature.edges), dtype=object), grid.values[grid.levels.astype(int).argsort()])


def folded(level: str) -> str:
    """A level without its letter case and its spare spaces."""
    return one_case(" ".join(level.split()))


def lookalikes(levels: pd.Index) -> list[str]:
    """Levels that another one equals but for letter case or spaces."""
    if len(levels) > _MAX_INSPECTED and not levels.str.contains(_LOOSE).any() and (levels.str.lower() == levels).all():
        return []  # With many levels, this is much the quicker test.
    forms = [(folded(level), level) for level in levels.tolist()]
    uses = Counter(plain for plain, _ in forms)
    return [level for _, level in sorted(pair for pair in forms if uses[pair[0]] > 1)]


CATEGORICAL = ColumnType("categorical", Reads.LEVELS, Categorical)
BERNOULLI = ColumnType("bernoulli", Reads.BOOLEANS, Categorical)
BINNED = ColumnType("binned", Reads.BINS, Categorical)


class Gaussian(Family):
    distribution = "gaussian"
    options: tuple[str, ...] = ("unbiased", "shrinkage")
    estimates: tuple[str, ...] = ("variances", "gaussian")
    looks_up = False

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        for feature in self.features:
            yield from base.number_faults(rows.read(feature), rows.reader)

    def terms(self, scope: Scope) -> Iterable[Term]:
        return parabola.terms(scope, self.features)

    def evidence(self, scope: Scope) -> Iterable[Term]:
        return [parabola.term(scope, feature) for feature in self.features]

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        for feature in self.features:
            yield Key("mean", feature.name), fitted.parameters.vector(Key("location", feature.name))
            yield Key("variance", feature.name), fitted.parameters.vector(Key("variance", feature.name))


GAUSSIAN = ColumnType("gaussian", Reads.NUMBERS, Gaussian)


class _Counts(Family):
    options = ("smoothing",)
    looks_up = False

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        reader = rows.reader
        for feature in self.features:
            column = rows.read(feature)
            value = reader.known_number(column)
            yield from base.number_faults(column, reader)
            yield base.infinity_fault(column, reader)
            complaint = (
                f"holds {{}}, but a {feature.type.name} count cannot be negative. Clean it, or make it gaussian."
            )
            yield Fault(column, s.compare(value, "<", s.integer(0)), complaint)
            yield Total(Key("count", feature.name), (value,))
            yield Total(Key("sum", feature.name), (value,))

    def _keys(self, statistic: str) -> list[Key]:
        return [Key(statistic, feature.name) for feature in self.features]

    @staticmethod
    def _count(scope: Scope, feature: Feature) -> Sql:
        value = scope.number(feature, lambda: scope.dialect.number(_LARGEST_COUNT))
        return scope.prepared(lambda: s.case((s.compare(value, ">=", s.integer(0)), value)), feature.name, "count")


class Poisson(_Counts):
    distribution, estimates = "poisson", ("poisson",)

    def terms(self, scope: Scope) -> Iterator[Term]:
        for feature in self.features:
            count = self._count(scope, feature)
            pairs = zip(*(scope.parameters.vector(Key(n, feature.name)) for n in ("log_rate", "rate")), strict=True)
            scores = [s.or_zero(s.subtract(s.multiply(count, log_rate), rate)) for log_rate, rate in pairs]
            yield Term(feature.name, scores, feature)

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        yield from zip(self._keys("rate"), fitted.parameters.matrix(self._keys("rate")), strict=True)

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        rates, logs = (fitted.parameters.matrix(self._keys(name)) for name in ("rate", "log_rate"))
        yield Linear([None, *(feature.name for feature in self.features)], np.vstack([-rates.sum(axis=0), logs]))


class Multinomial(_Counts):
    distribution, estimates = "multinomial", ("multinomial",)

    def terms(self, scope: Scope) -> Iterator[Term]:
        for feature, key in zip(self.features, self._keys("log_probability"), strict=True):
            count = self._count(scope, feature)
            yield Term(feature.name, [s.or_zero(s.multiply(count, p)) for p in scope.parameters.vector(key)], feature)

    def _logs(self, fitted: Fitted) -> Floats:
        return fitted.parameters.matrix(self._keys("log_probability"))

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        yield from zip(self._keys("probability"), np.exp(self._logs(fitted)), strict=True)

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        yield Linear([feature.name for feature in self.features], self._logs(fitted))


POISSON = ColumnType("poisson", Reads.NUMBERS, Poisson)
MULTINOMIAL = ColumnType("multinomial", Reads.NUMBERS, Multinomial)
