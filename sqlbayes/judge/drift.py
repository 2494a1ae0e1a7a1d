"""Drift: counting rows in the bins of sql/steps/drift, which compares them with the training rows or other rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sqlbayes.engines import Engine
from sqlbayes.errors import Error
from sqlbayes.io.sources import sample
from sqlbayes.judge import groups
from sqlbayes.judge.groups import KEY, Groups
from sqlbayes.model import embedded, statistics
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Key, ratio
from sqlbayes.model.words import Splitter
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.profile import POSITION, VALUE
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import by_loose_text
from sqlbayes.score import matching
from sqlbayes.score.parameters import Written
from sqlbayes.score.posterior import to_posterior

SCORE = "(score)"
_COLUMNS = ["feature", "psi", "shift"]
_MAX_CUT_ROWS = 20_000  # More reference rows than this are cut by a sample, and then all counted in its bins.
_WEIGHT = s.column("weight")
_INPUTS = {
    "reference_levels": {"feature": int, "level": object, "n": float},
    "reference_ranges": {"feature": int, "low": float, "n": float},
    "reference_moments": {"feature": int, "n": float, "mean": float, "scatter": float},
    "reference_extremes": {"feature": int, "least_value": float, "greatest_value": float},
}


@dataclass(frozen=True)
class _Value:
    """Something whose drift is measured."""

    name: str
    is_number: bool
    edges: Sequence[float] | None = None
    """Those of a `binned` column."""
    is_words: bool = False
    spellings: Sequence[str] = ()
    """The model's levels of a text column, which also match in another case or with outer spaces."""


@dataclass(frozen=True)
class _Cells:
    """Rows with `x0`, `x1` and so on, a `weight` and a `group_key`."""

    rows: Relation
    values: list[_Value]
    is_weighted: bool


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
        named += [groups.key(self.engine.dialect, self.by), s.named(self.weight or s.integer(1), "weight")]
        counts = self.weight and s.compare(self.weight, ">", s.integer(0))
        return s.select(*named, source=rows or self.source.named(), where=counts)

    def cells(self, features: Sequence[Feature]) -> _Cells:
        """The levels or numbers of some features, the distinct words of one, or without features the scores."""
        if not features:
            return self._scores()
        query = self.select([self._value(feature) for feature in features])
        if features[0].is_text:
            is_word = s.compare(s.column("x0"), "<>", s.text(""))
            query = s.select(s.STAR, source=s.subquery(query, "split"), where=is_word)
        values = [
            _Value(f.name, f.is_number, f.edges if _has_own_bins(f) else None, f.is_text, self._spellings(f))
            for f in features
        ]
        return _Cells(self.source.derived(query, ()), values, self.weight is not None)

    def _spellings(self, feature: Feature) -> Sequence[str]:
        return list(self.fitted.levels(feature)) if feature.is_level and feature.origin == "text" else ()

    def _value(self, feature: Feature) -> Sql:
        reader = Reader(self.engine.dialect)
        column = feature.read(reader, self.source)
        if feature.is_text:
            return Splitter.of(reader.dialect, self.fitted.spec).each(feature, reader.text(column), distinct=True)
        if feature.is_level:
            return reader.level(column, feature.level_origin, self.fitted.levels(feature))
        return reader.finite_number(column)

    def _scores(self) -> _Cells:
        """Each row's log odds. Of more than two classes those say only how sure it is, so also its prediction."""
        dialect, pipeline = self.engine.dialect, Pipeline(self.engine.dialect, self.source)
        pipeline.start()
        posterior = to_posterior(Written(pipeline, self.fitted, self.engine.hold_frame))
        # In billionths, so that rounding error cannot put equal scores on two sides of an edge.
        whole = dialect.call("floor", s.add(s.multiply(posterior.log_odds, dialect.number(1e9)), dialect.number(0.5)))
        values = {_Value(SCORE, is_number=True): s.case((s.not_null(posterior.choice), whole))}
        if len(self.fitted.classes) > 2:
            values[_Value(SCORE, is_number=False)] = s.cast(posterior.choice, "VARCHAR")
        query = pipeline.finish(self.select(list(values.values()), s.table(pipeline.last)))
        held = self.engine.hold(replace(self.source.derived(query, ()), leases=tuple(pipeline.leases)))
        return _Cells(held, list(values), self.weight is not None)


def _has_own_bins(feature: Feature) -> bool:
    return feature.type.name == "binned"


def drift(
    engine: Engine, fitted: Fitted, source: Relation, by: Column | None, against: Relation | None
) -> pd.DataFrame:
    """A line per group and feature. In each group, the worst feature comes first."""
    if by:
        groups.refuse_clash(by, _COLUMNS)
    now, then = _Rows.of(engine, fitted, source, by), _Rows.of(engine, fitted, against) if against else None
    found = Groups.of(engine, s.subquery(now.select([]), "grouped"), by) if by else None
    plain = [feature for feature in fitted.spec.features if not feature.is_text]
    batches = [*filter(None, [plain]), *([f] for f in fitted.spec.features if f.is_text), *[[]] * bool(then)]
    frame: pd.DataFrame = pd.concat([_indexes(now, then, features, found) for features in batches], ignore_index=True)
    frame = frame.sort_values([KEY.name, "psi"], ascending=[True, False], key=lambda numbers: numbers.round(12))
    frame = frame.drop_duplicates([KEY.name, "feature"], ignore_index=True)  # The greater of the score's two indexes.
    if found is None:
        return frame[_COLUMNS]
    return pd.concat([found.values.iloc[frame[KEY.name]].reset_index(drop=True), frame[_COLUMNS]], axis=1)


def _indexes(now: _Rows, then: _Rows | None, features: Sequence[Feature], found: Groups | None) -> pd.DataFrame:
    engine, fitted, cells = now.engine, now.fitted, now.cells(features)
    # A model counted the rows that have a gap in a covariance block nowhere, so it does not know their share.
    in_block = {feature.name for feature in fitted.spec.block if not then}
    facts = pd.DataFrame(
        {
            "feature": range(len(cells.values)),
            "all_rows": fitted.counts.vector(Key("count")).sum(),
            "has_missing_bin": [not (value.is_words or value.name in in_block) for value in cells.values],
            "is_unchanged": bool(then) or fitted.version == 0,
        }
    )
    if then:
        reference = then.cells(features)
        some = replace(then, source=sample(engine, then.source, _MAX_CUT_ROWS)).cells(features) if features else None
        inputs = _cut(engine, some or replace(reference, rows=sample(engine, reference.rows, _MAX_CUT_ROWS)))
        bins = embedded.run(["drift/extremes", "drift/bins"], "drift_bins", drift_features=facts, **inputs)
        expected = _count(engine, reference, bins, None)
    else:
        inputs = _trained(fitted, features)
        expected = bins = embedded.run(["drift/moments", "drift/bins"], "drift_bins", drift_features=facts, **inputs)
    indexes = embedded.run(
        ["drift/indexes"],
        "indexes",
        drift_features=facts,
        drift_groups=pd.DataFrame({KEY.name: range(len(found.values) if found else 1)}),
        drift_bins=bins,
        expected=expected[["feature", "bin", "n"]],
        observed=_count(engine, cells, bins, found),
    ).sort_values("feature")
    return indexes.assign(feature=[cells.values[place].name for place in indexes["feature"]])


def _inputs(**lines: Sequence[Sequence[object]]) -> dict[str, pd.DataFrame]:
    return {
        name: pd.DataFrame(own, columns=list(_INPUTS[name]), dtype=object).astype(_INPUTS[name])
        for name, own in lines.items()
    }


def _trained(fitted: Fitted, features: Sequence[Feature]) -> dict[str, pd.DataFrame]:
    """What the model counted of these features."""
    counts, levels, ranges, moments = fitted.counts, [], [], []
    for place, feature in enumerate(features):
        name, grid = feature.name, counts.grid(Key("rows_with" if feature.is_text else "count", feature.name))
        if _has_own_bins(feature):
            rows = grid.at(pd.RangeIndex(len(feature.edges) + 1).astype(str)).sum(axis=1)
            ranges += [(place, low, n) for low, n in zip([np.nan, *feature.edges], rows, strict=True)]
        elif feature.is_number:
            if histogram := counts.grids.get(Key("histogram", name)):
                ranges += [(place, low, n) for low, n in zip(*statistics.bins_of(histogram), strict=True)]
            rows, is_count = counts.vector(Key("count", name)), feature.distribution != "gaussian"
            scatter = counts.vector(Key("scatter", name, name)) * (np.nan if is_count else 1)
            moments += [(place, *own) for own in zip(rows, ratio(counts.sums(name), rows), scatter, strict=True)]
        else:
            levels += [(place, level, n) for level, n in zip(grid.levels, grid.values.sum(axis=1), strict=True)]
    return _inputs(reference_levels=levels, reference_ranges=ranges, reference_moments=moments)


def _cut(engine: Engine, cells: _Cells) -> dict[str, pd.DataFrame]:
    """What a fit would count of these rows."""
    dialect, rows, weight = engine.dialect, cells.rows.named(), _WEIGHT if cells.is_weighted else None
    numbers = [place for place, value in enumerate(cells.values) if value.is_number]
    texts = [place for place, value in enumerate(cells.values) if not value.is_number]
    columns = {place: s.column(f"x{place}") for place in range(len(cells.values))}
    levels, ranges = [], []
    if texts:
        found = engine.rows(profile.value_counts(dialect, rows, [columns[place] for place in texts], weight))
        levels = [(texts[position], level, n) for position, level, n in found]
    if uncut := [place for place in numbers if cells.values[place].edges is None]:
        found = engine.rows(
            profile.quantile_bins(dialect, rows, [columns[p] for p in uncut], weight, statistics.HISTOGRAM_BINS)
        )
        ranges = [(uncut[position], low, n) for position, low, n in found]
    for place in set(numbers) - set(uncut):
        ranges += [(place, low, 0) for low in (np.nan, *(cells.values[place].edges or ()))]
    ends = engine.aggregates([s.function(end, columns[place]) for place in numbers for end in ("MIN", "MAX")], rows)
    extremes = list(zip(numbers, ends[::2], ends[1::2], strict=True))
    return _inputs(reference_levels=levels, reference_ranges=ranges, reference_extremes=extremes)


def _count(engine: Engine, cells: _Cells, bins: pd.DataFrame, found: Groups | None) -> pd.DataFrame:
    """The rows, `n`, of each `group_key`, `feature` and `bin`."""
    dialect, steps = engine.dialect, Steps(engine.dialect, cells.rows.reads)
    places = [
        _bin(dialect, s.column(f"x{place}"), own.sort_values("bin"), cells.values[place].spellings)
        for place, (_, own) in enumerate(bins.groupby("feature"))
    ]
    unpivoted = profile.unpivot(dialect, cells.rows.named(), places, KEY, _WEIGHT)
    columns = s.named(POSITION, "feature"), s.named(VALUE, "bin"), s.named(s.cast(s.total(_WEIGHT), "DOUBLE"), "n")
    steps.add("binned", s.select(KEY, *columns, source=unpivoted, group=[KEY, POSITION, VALUE]))
    return groups.fetch(engine, steps, "binned", found)


def _bin(dialect: Dialect, value: Sql, bins: pd.DataFrame, spellings: Sequence[str]) -> Sql:
    """The number of a value's bin, among those of its feature."""
    missing, lows, levels = (s.is_null(value), s.integer(-1)), bins["low"].dropna(), bins.dropna(subset="level")
    lows = lows.clip(-np.finfo(float).max, np.finfo(float).max)
    below = ((s.compare(value, "<", dialect.number(low)), s.integer(passed)) for passed, low in enumerate(lows))
    places = dict(zip(levels["level"], levels["bin"], strict=True))
    return s.case(missing, *below, otherwise=place_among(dialect, value, places, spellings, len(lows)))


def place_among(dialect: Dialect, level: Sql, places: Mapping[str, int], known: Iterable[str], otherwise: int) -> Sql:
    """The place of a level, or else that of the one `known` level which it equals loosely, as in scoring."""
    alike = [(s.text(key), s.integer(places[own])) for key, own in by_loose_text(known).items() if own in places]
    other = s.case(*alike, of=Reader(dialect).loosely(level), otherwise=s.integer(otherwise))
    return s.case(*((s.text(own), s.integer(place)) for own, place in places.items()), of=level, otherwise=other)
