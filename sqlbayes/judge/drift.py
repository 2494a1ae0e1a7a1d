"""The population stability index of each feature, between some rows and the training rows or other reference rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.errors import Error
from sqlbayes.io.sampling import sample
from sqlbayes.judge import drift_queries as queries
from sqlbayes.judge import grouping
from sqlbayes.judge.drift_queries import WEIGHT, Bins
from sqlbayes.judge.groups import Groups, refuse_clash
from sqlbayes.model import histograms
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Floats, Key, ratio
from sqlbayes.model.words import Splitter
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score import matching
from sqlbayes.score import posterior as score
from sqlbayes.score.families.parameters import Written

SCORE = "(score)"
VERDICTS = {"stable": 0.1, "moderate": 0.25, "major": np.inf}
"""Each holds below its bound."""
_COLUMNS = ("feature", "psi", "shift")
_MAX_LEVELS = 50  # Rarer ones share a bin, as each alone would add its noise.
_LEAST_SHARE = 1e-4  # An empty bin would make the index infinite.
_MAX_CUT_ROWS = 20_000  # The bins of more reference rows are those of a sample. All the rows are counted in them.


@dataclass(frozen=True)
class _Cells:
    """Values to count: a query of `x0`, `x1` and so on, with `weight` and `group` where there are such."""

    rows: Relation
    weighted: bool
    by: Column | None


@dataclass(frozen=True)
class _Rows:
    """One side of the comparison."""

    engine: Engine
    fitted: Fitted
    source: Relation
    weight: Sql | None
    by: Column | None

    @classmethod
    def of(cls, engine: Engine, fitted: Fitted, source: Relation, by: Column | None = None) -> "_Rows":
        if not engine.rows(s.select(s.integer(1), source=source.named(), limit=1)):
            raise Error(f"There are no rows in {source.description} to compare. Give some.")
        return cls(engine, fitted, source, matching.checked_weight(engine, fitted, source), by)

    def select(self, values: Sequence[Sql], rows: Sql | None = None) -> Query:
        named = [s.named(value, f"x{place}") for place, value in enumerate(values)]
        named += grouping.carried(self.engine.dialect, self.by)
        if self.weight is None:
            return s.select(*named, source=rows or self.source.named())
        counts = s.compare(self.weight, ">", s.integer(0))
        return s.select(*named, s.named(self.weight, "weight"), source=rows or self.source.named(), where=counts)

    def _cells(self, query: Query) -> _Cells:
        return _Cells(self.source.derived(query, ()), self.weight is not None, self.by)

    def values(self, features: Sequence[Feature]) -> _Cells:
        """The levels or numbers of some features, or the distinct words of one."""
        query = self.select([self._value(feature) for feature in features])
        if features[0].is_text:
            is_word = s.compare(s.column("x0"), "<>", s.text(""))
            query = s.select(s.STAR, source=s.subquery(query, "split"), where=is_word)
        return self._cells(query)

    def _value(self, feature: Feature) -> Sql:
        reader = Reader(self.engine.dialect)
        column = feature.read(reader, self.source)
        if feature.is_text:
            return Splitter.of(reader.dialect, self.fitted.spec).each(feature, reader.text(column), distinct=True)
        if feature.is_level:
            levels = self.fitted.counts.grid(Key("count", feature.name)).levels
            return reader.level(column, feature.level_origin, levels)
        return reader.finite_number(column)

    def scores(self) -> _Cells:
        """Each row's log odds, and the position of its prediction as a level."""
        pipeline = Pipeline(self.engine.dialect, self.source)
        pipeline.start()
        posterior = score.scored(Written(pipeline, self.fitted, self.engine.hold_frame))
        # In billionths, lest rounding error put equal scores on two sides of an edge.
        dialect = self.engine.dialect
        whole = dialect.call("floor", s.add(s.multiply(posterior.log_odds, dialect.number(1e9)), dialect.number(0.5)))
        log_odds = s.case((s.not_null(posterior.choice), whole))
        query = self.select([log_odds, s.cast(posterior.choice, "VARCHAR")], s.table(pipeline.last))
        cells = self._cells(pipeline.finish(query))
        return replace(cells, rows=self.engine.hold(replace(cells.rows, leases=tuple(pipeline.leases))))


def drift(
    engine: Engine, fitted: Fitted, source: Relation, by: Column | None, against: Relation | None
) -> pd.DataFrame:
    """A line per group and feature. In each group, the worst feature comes first."""
    if by:
        refuse_clash(by, _COLUMNS)
    found = indexes(engine, fitted, source, by, against)
    order = np.argsort(-found.to_numpy(), axis=1, kind="stable")
    psi = np.take_along_axis(found.to_numpy(), order, axis=1).ravel()
    verdicts = np.array(list(VERDICTS))[np.digitize(psi, list(VERDICTS.values()))]
    frame = pd.DataFrame(dict(zip(_COLUMNS, (found.columns[order.ravel()], psi, verdicts.tolist()), strict=True)))
    if by:
        frame.insert(0, by.name, found.index.repeat(found.shape[1]))
    return frame


def indexes(
    engine: Engine, fitted: Fitted, source: Relation, by: Column | None, against: Relation | None = None
) -> pd.DataFrame:
    """A line per group, under its value, and a column per feature."""
    now = _Rows.of(engine, fitted, source, by)
    then = against and _Rows.of(engine, fitted, against)
    groups = Groups.of(engine, s.subquery(now.select([]), "grouped"), by) if by else None

    plain = [feature for feature in fitted.spec.features if not feature.is_text]
    found: list[tuple[str, Floats]] = []
    for features in filter(None, [plain, *([feature] for feature in fitted.spec.features if feature.is_text)]):
        if then:
            some = replace(then, source=sample(engine, then.source, _MAX_CUT_ROWS))
            bins = _cut_features(engine, some.values(features), features)
            expected = _count(engine, then.values(features), bins)
        else:
            bins, expected = map(list, zip(*(_trained(fitted, feature) for feature in features), strict=True))
        observed = _count(engine, now.values(features), bins, groups)
        found += zip((feature.name for feature in features), map(_psi, expected, observed), strict=True)
    if then:
        found.append((SCORE, _drift_of_scores(now, then, groups)))
    names, psi = zip(*found, strict=True)
    return pd.DataFrame(np.column_stack(psi), groups.values if groups else None, names)


def _drift_of_scores(now: _Rows, then: _Rows, groups: Groups | None) -> Floats:
    """Of more than two classes, log odds tell only how sure a prediction is, so its class is compared too."""
    engine, reference, size = now.engine, then.scores(), len(now.fitted.classes)
    some = replace(reference, rows=sample(engine, reference.rows, _MAX_CUT_ROWS))
    bins = _cut(engine, some, [0], [1] if size > 2 else [])
    expected = _count(engine, reference, list(bins.values()))
    observed = _count(engine, now.scores(), list(bins.values()), groups)
    return np.asarray(np.max(list(map(_psi, expected, observed)), axis=0))


def _trained(fitted: Fitted, feature: Feature) -> tuple[Bins, Floats]:
    """The model's bins, and the rows that it counted in each, but for the missing where their share is not known."""
    grid = fitted.counts.grid(Key("rows_with" if feature.is_text else "count", feature.name))
    if feature.is_binned:
        bins, rows = Bins(edges=feature.edges), grid.at(pd.RangeIndex(len(feature.edges) + 1).astype(str)).sum(axis=1)
    elif feature.is_number:
        histogram = fitted.counts.grids.get(Key("histogram", feature.name))
        lows, rows = histograms.bins_of(histogram) if histogram else (np.zeros(1), np.zeros(1))
        bins = Bins(edges=lows[1:].tolist())
    else:
        top = grid.commonest(_MAX_LEVELS)
        bins, rows = Bins(list(map(str, top.index))), np.append(top.to_numpy(), max(grid.values.sum() - top.sum(), 0))
    if feature.is_text or feature in fitted.spec.block:  # Rows with a gap in the block were not counted.
        return bins, rows
    return bins, np.append(rows, max(fitted.counts.vector(Key("count")).sum() - rows.sum(), 0))


def _cut_features(engine: Engine, cells: _Cells, features: Sequence[Feature]) -> list[Bins]:
    numbers = [place for place, feature in enumerate(features) if feature.is_number and not feature.is_binned]
    bins = _cut(engine, cells, numbers, [place for place, feature in enumerate(features) if not feature.is_number])
    return [bins.get(place, Bins(edges=feature.edges)) for place, feature in enumerate(features)]


def _cut(engine: Engine, cells: _Cells, numbers: Sequence[int], texts: Sequence[int]) -> dict[int, Bins]:
    """Bins of reference rows as a fit would make them, for the values at these positions."""
    dialect, rows, weight = engine.dialect, cells.rows.named(), WEIGHT if cells.weighted else None
    lows: dict[int, list[float]] = {place: [] for place in numbers}
    levels: dict[int, list[str]] = {place: [] for place in texts}
    if numbers:
        values = [s.column(f"x{place}") for place in numbers]
        for position, low, _ in engine.rows(profile.quantile_bins(dialect, rows, values, weight, histograms.BINS)):
            lows[numbers[position]].append(low)
    if texts:
        values = [s.column(f"x{place}") for place in texts]
        for position, level in engine.rows(queries.commonest(dialect, rows, values, weight, _MAX_LEVELS)):
            levels[texts[position]].append(level)
    ranges = {place: Bins(edges=sorted(own)[1:]) for place, own in lows.items()}
    return ranges | {place: Bins(sorted(own)) for place, own in levels.items()}


def _count(engine: Engine, cells: _Cells, bins: Sequence[Bins], groups: Groups | None = None) -> list[Floats]:
    """For each value, its rows by group and bin."""
    places = [own.place(engine.dialect, s.column(f"x{position}")) for position, own in enumerate(bins)]
    lines = engine.frame(queries.counts(engine.dialect, cells.rows.named(), places, cells.weighted, cells.by))
    starts = np.cumsum([0, *(own.size for own in bins)])
    rows = np.zeros((len(groups) if groups else 1, starts[-1]))
    columns = starts[lines["position"].to_numpy(dtype=np.intp)] + lines["value"].to_numpy(dtype=np.intp)
    rows[groups.places(lines["key"]) if groups else 0, columns] = lines["rows"]
    return np.split(rows, starts[1:-1], axis=1)


def _psi(expected: Floats, observed: Floats) -> Floats:
    """For each group, over the bins that `expected` has."""
    before, after = (
        np.maximum(ratio(rows, rows.sum(axis=-1, keepdims=True)), _LEAST_SHARE)
        for rows in (expected, observed[:, : expected.shape[-1]])
    )
    return np.asarray(((after - before) * np.log(after / before)).sum(axis=1))
