"""Counting the labelled rows of a source on its engine, and refusing those that cannot be counted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from sqlbayes.count import embedded, scans
from sqlbayes.count.scans import Scan
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, listed, printable, quoted, warn
from sqlbayes.io.sources import sample
from sqlbayes.model import statistics
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.options import Options
from sqlbayes.model.spec import MAX_CELLS, MAX_CLASSES, MAX_LEVELS, MAX_SEGMENTS, Fitted, Spec
from sqlbayes.model.statistics import Floats, Key, Statistics, stacked
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.profile import POSITION
from sqlbayes.query.values import Classes
from sqlbayes.score import families
from sqlbayes.score.families import base
from sqlbayes.score.families.base import Fault, LevelCount, Measures
from sqlbayes.score.families.naive_bayes import lookalikes

MAX_FOLDS = 200
_MAX_FETCHED = 20_000_000
_MAX_GROUPS = 500_000  # Of segment, fold and class.
_MIN_PACKED_ROWS, _ROWS_FOR_PACKING = 50_000, 5_000
_MAX_CONDITION = 1e3  # Sums of squares that exceed the scatter by more are taken again, about the mean.
_MAX_EXACT_ROWS, _MAX_EXACT_CELLS = 10_000, 200_000
_HISTOGRAM_SAMPLE = 3_000  # Its noise adds about 0.003 to a stability index, and that of a third of it 0.009.
_MANY_NUMBERS = 200


@dataclass(frozen=True, eq=False)
class Census:
    """What the labels and weights alone show. It is taken first, to refuse bad ones before any costly query."""

    groups: pd.DataFrame
    """The rows of `scans.census`."""
    label_type: str

    @classmethod
    def take(cls, engine: Engine, spec: Spec, rows: Labelled) -> "Census":
        limit = _MAX_GROUPS if rows.by else (MAX_CLASSES + 2) * (1 if rows.fold is None else MAX_FOLDS)
        groups = engine.frame(scans.census(rows, limit=limit))
        _refuse(spec, groups, is_cut=len(groups) == limit)
        if groups["class"].isna().any():
            unreadable = s.every(rows.reader.is_filled(rows.target), s.is_null(rows.class_text()))
            complaint = "holds {}, which cannot be a class of this model. Clean it."
            _refuse_faults(engine, rows, [Fault(rows.target, unreadable, complaint)])
        return cls(groups, spec.label_type)

    @cached_property
    def _labelled(self) -> pd.DataFrame:
        return self.groups[self.groups["class"].notna()]

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return self.classes_in(self.folds)

    def classes_in(self, folds: Sequence[int]) -> tuple[str, ...]:
        groups = self._labelled
        return Classes.sorted(
            groups["class"][(groups["all_weight"] > 0) & groups["fold"].isin(folds)], self.label_type
        ).texts

    @cached_property
    def folds(self) -> list[int]:
        return sorted(set(self._labelled["fold"].tolist())) or [0]

    @property
    def size(self) -> int:
        return int(self._labelled["all_rows"].sum())

    @property
    def class_rows(self) -> Floats:
        """The weight of each class."""
        return self._by_class("all_weight")

    @property
    def class_sizes(self) -> Floats:
        """The number of rows of each class, whatever they weigh."""
        return self._by_class("all_rows")

    def _by_class(self, figure: str) -> Floats:
        return self._labelled.groupby("class")[figure].sum().reindex(self.classes).to_numpy(dtype=np.float64)

    def warn_of_unlabelled(self, target: str) -> None:
        if unlabelled := self.groups["all_weight"][self.groups["class"].isna()].sum():
            warn(f"Left out {counted(unlabelled, 'row')} with no label in {quoted(target)}.")


def count(
    engine: Engine, spec: Spec, rows: Labelled, census: Census, histogram_bins: int | None = statistics.HISTOGRAM_BINS
) -> dict[int, Statistics]:
    """Each fold's counts. Without folds there is one, 0."""
    return _counts(engine, spec, rows, census, _tallies(engine, spec, rows, census), histogram_bins)


def count_with_folds(
    engine: Engine, spec: Spec, rows: Labelled, census: Census, in_folds: Labelled
) -> tuple[Statistics, dict[int, Statistics]]:
    """The counts of all rows, and those of each fold of the same rows. The costly scans are made once for both."""
    fold_census = Census.take(engine, spec, in_folds)
    tallies = _tallies(engine, spec, in_folds, fold_census)
    whole = _counts(engine, spec, rows, census, [own.assign(part=0) for own in tallies], statistics.HISTOGRAM_BINS)
    return whole[0], _counts(engine, spec, in_folds, fold_census, tallies, None)


def _tallies(engine: Engine, spec: Spec, rows: Labelled, census: Census) -> list[pd.DataFrame]:
    """The cells that simply add up: sums, and the rows of each level and word."""
    measures = Measures.of(measure for family in families.counting(spec) for measure in family.measures(rows))
    figures = 3 * len(spec.features) + len(spec.block or spec.standardised) ** 2 // 2
    if rows.by and len(census.groups) * figures > MAX_CELLS:
        raise too_large_for_segments(rows.by)
    _refuse_faults(engine, rows, [*measures.faults, *_segment_faults(rows)])
    if not census.classes:
        return []
    every_scan = [
        *scans.totals(rows, measures.totals),
        *_level_scans(engine, rows, census, measures.levels),
        *(scan for words in measures.words for scan in scans.words(rows, spec, words)),
    ]
    return [_cells(scan, _run(engine, scan), len(census.classes)) for scan in every_scan]


def _counts(
    engine: Engine,
    spec: Spec,
    rows: Labelled,
    census: Census,
    tallies: Sequence[pd.DataFrame],
    histogram_bins: int | None,
) -> dict[int, Statistics]:
    cells = [_class_cells(census.groups), *tallies]
    if census.classes:
        # A blend keeps the moments of its numbers only for `drift`, as it does the histograms.
        measured = [f for f in spec.distributed("gaussian") if histogram_bins or not f.type.family.is_table]
        cells += _moment_cells(engine, spec, rows, measured)
        if histogram_bins:
            histograms = scans.histograms(_sample(engine, spec, rows, census.size), spec, histogram_bins)
            cells += (_cells(scan, _run(engine, scan)) for scan in histograms)
    with embedded.over_cells(spec, stacked(cells)) as steps:
        steps.include("count/counts")
        found = embedded.split(spec, steps.results(["every_count"]), census.folds)
    if any(text not in census.classes for own in found for text in own.classes):
        raise Error(f"The rows of {rows.source.description} changed while they were counted. Try again.")
    for family, own in product(families.counting(spec), found):
        family.check(own)
    return dict(zip(census.folds, found, strict=True))


def _refuse(spec: Spec, groups: pd.DataFrame, *, is_cut: bool) -> None:
    by = spec.by if "segment" in groups else None
    if by and groups["segment"].nunique() > MAX_SEGMENTS:
        raise too_many_segments(by)
    if (is_cut and not by) or groups["class"].nunique() > MAX_CLASSES:
        raise Error(
            f"The target {quoted(spec.target)} has more than {MAX_CLASSES:,} distinct values, the most classes that a "
            f"model takes. {how_to_cut(spec.target)} If it is an identifier, choose another target."
        )
    if by and is_cut:
        raise too_large_for_segments(by)
    if bad := groups["bad_weights"].sum():
        raise Error(
            f"The weight {quoted(spec.options.weight)} is negative, missing or infinite in {counted(bad, 'row')}. "
            "Correct those rows, or filter them out."
        )


def how_to_cut(target: str) -> str:
    name = DUCKDB.render(s.identifier(printable(target)))
    return (
        "sqlbayes classifies, and does not predict a measurement: cut that into a few bands in a query, as in "
        f"CASE WHEN {name} < 100 THEN 'low' ELSE 'high' END."
    )


def _segment_faults(rows: Labelled) -> Iterator[Fault]:
    if rows.by and (column := rows.read(rows.by)).storage.origin != rows.by.origin != "text":
        unreadable = s.every(rows.reader.is_filled(column), s.is_null(rows.segment_text()))
        yield Fault(column, unreadable, "holds {}, which cannot be a segment of this model. Clean it.")


def _refuse_faults(engine: Engine, rows: Labelled, faults: Sequence[Fault]) -> None:
    examples = engine.aggregates([s.function("MIN", scans.faulty_text(rows, fault)) for fault in faults], rows.rows())
    for fault, example in zip(faults, examples, strict=True):
        if example is not None:
            raise Error(f"The column {quoted(fault.column.name)} {fault.complaint.format(quoted(example))}")


def _moment_cells(engine: Engine, spec: Spec, rows: Labelled, features: Sequence[Feature]) -> list[pd.DataFrame]:
    """Plain sums serve where they lose few digits. Other columns are summed again, about their means."""

    def sums(features: Sequence[Feature], *, centred: bool) -> pd.DataFrame:
        found = scans.moments(rows, features, together=bool(spec.block), centred=centred)
        return stacked(_cells(scan, _run(engine, scan)) for scan in found)

    if not features:
        return []
    plain = sums(features, centred=False)
    own = plain[plain["feature2"].isna() | (plain["feature2"] == plain["feature"])].fillna({"level2": ""})
    groups = own.groupby(["feature", "part", "class", "level2", "in_whole", "statistic"])["value"].sum()
    if groups.empty:
        return []
    size, total, squares = (groups.xs(name, level="statistic") for name in ("count", "distance", "product"))
    if (overflowed := ~np.isfinite(squares) | (total.abs() > 1e130 * size)).any():
        raise Error(f"The column {quoted(overflowed.idxmax()[0])} {base.INFINITE}")
    has_scatter = (size != 1) | (rows.weight is not None)
    imprecise = (squares > _MAX_CONDITION * (squares - total / size * total)) & has_scatter
    names = set(imprecise.index.get_level_values("feature")[imprecise])
    if not (again := [feature for feature in features if feature.name in names or (names and spec.block)]):
        return [plain]
    return [plain[~plain["feature"].isin([feature.name for feature in again])], sums(again, centred=True)]


def _level_scans(engine: Engine, rows: Labelled, census: Census, levels: Sequence[LevelCount]) -> Iterable[Scan]:
    if len(levels) == 1:
        return [scans.packed_levels(rows, levels)]
    if len(levels) > engine.dialect.max_scans or census.size < _MIN_PACKED_ROWS or not levels:
        return scans.unpivoted_levels(rows, levels)
    values = profile.value_counts(engine.dialect, rows.rows(_ROWS_FOR_PACKING), [own.level(own.read) for own in levels])
    query = s.select(POSITION, s.named(s.count(), "levels"), source=s.subquery(values, "counts"), group=[POSITION])
    found = dict(engine.rows(query))
    packs = scans.packs([found.get(i, 0) for i in range(len(levels))], len(census.groups), len(levels))
    return [scans.packed_levels(rows, [levels[i] for i in pack]) for pack in packs]


def _sample(engine: Engine, spec: Spec, rows: Labelled, size: int) -> Labelled:
    """The rows for the histograms: all of a small table."""
    columns = sum(feature.type.reads is Reads.NUMBERS for feature in spec.features)
    if not columns or (size <= _MAX_EXACT_ROWS and size * columns <= _MAX_EXACT_CELLS):
        return rows
    return replace(
        rows,
        source=sample(
            engine, rows.source, _HISTOGRAM_SAMPLE if columns <= _MANY_NUMBERS else _HISTOGRAM_SAMPLE // 3, size
        ),
    )


def _run(engine: Engine, scan: Scan) -> pd.DataFrame:
    return engine.long_frame(s.select(s.STAR, source=s.subquery(scan.query, "counts"), limit=_MAX_FETCHED))


def _class_cells(groups: pd.DataFrame) -> pd.DataFrame:
    labelled = groups["class"].notna()
    cells = _headed(groups, in_whole=True).assign(statistic=np.where(labelled, "count", "unlabelled"))
    return cells.assign(level2=cells["level2"].where(labelled, None), value=groups["all_weight"].astype(float))


def _cells(scan: Scan, found: pd.DataFrame, classes: int = 0) -> pd.DataFrame:
    """A scan's result as rows of a long table."""
    found = found[found["class"].notna()] if "class" in found else found
    if scan.has_levels:
        _check_levels(scan, found, classes)
        cells = _headed(found, in_whole=scan.in_whole).assign(level=found["value"], value=found["rows"])
        places = found["position"].to_numpy(dtype=np.intp)
    else:
        figures = found[[scans.figure(place) for place in range(len(scan.keys))]]
        lines, places = np.divmod(np.arange(figures.size), len(scan.keys))
        cells = _headed(found, in_whole=scan.in_whole).iloc[lines]
        cells = cells.assign(value=figures.to_numpy(dtype=np.float64, na_value=0.0).ravel())
    keys = pd.DataFrame(scan.keys, columns=list(Key._fields))
    return cells.assign(**{name: keys[name].array.take(places) for name in Key._fields})


def _headed(found: pd.DataFrame, *, in_whole: bool) -> pd.DataFrame:
    heading = {"part": found.get("fold", 0), "level2": found.get("segment"), "class": found.get("class")}
    empty = dict.fromkeys(("statistic", "feature", "level", "feature2"))
    return pd.DataFrame(heading | empty | {"in_whole": int(in_whole), "value": 0.0}, index=found.index)


def _check_levels(scan: Scan, found: pd.DataFrame, classes: int) -> None:
    if len(found) > MAX_LEVELS or len(found) * classes > MAX_CELLS:
        levels = found.groupby("position")["value"].nunique()
        if len(found) == _MAX_FETCHED or levels.max() > MAX_LEVELS or levels.max() * classes > MAX_CELLS:
            name = scan.keys[levels.index[int(levels.argmax())]].feature
            raise Error(
                f"The column {quoted(name)} has too many levels or words: a model "
                f"takes {MAX_LEVELS:,} in a column, and {MAX_CELLS:,} times the classes. Group its rare values, or "
                "leave it out."
            )


def quantile_bins(
    engine: Engine, rows: Labelled, features: Sequence[Feature], bins: int
) -> dict[Feature, tuple[Floats, Floats]]:
    """For each feature, the least value of each of its quantile bins, in order, and the rows of each."""
    if not features:
        return {}
    values = [rows.reader.finite_number(rows.read(feature)) for feature in features]
    found = engine.frame(profile.quantile_bins(engine.dialect, rows.rows(), values, rows.weight, bins))
    places, lows, sizes = found.sort_values("low").to_numpy(dtype=np.float64).T
    return {feature: (lows[places == place], sizes[places == place]) for place, feature in enumerate(features)}


def check_options(options: Options) -> None:
    if options.by is None:
        return
    if not families.kind(options.kind).adds_up:
        raise Error(
            f"by cannot be used with a {options.kind} model, which is fitted in rounds and not from counts. "
            f"Use the blend, naive_bayes, lda or qda, or leave by out, so that {quoted(options.by)} is a feature."
        )
    if options.calibrate and options.kind != "blend":
        raise Error("by cannot be used with calibrate, as each segment would need a calibration. Leave one out.")


def too_many_segments(by: Feature) -> Error:
    return Error(
        f"The column {quoted(by.column)} has more than {MAX_SEGMENTS:,} values, the most segments that by takes. "
        "Group its values in a query, or choose another column."
    )


def too_large_for_segments(by: Feature) -> Error:
    return Error(
        f"A model for each value of {quoted(by.column)} would be too large, with these classes and columns. "
        "Give by a column of fewer segments, or use fewer columns."
    )


def warn_of_segments(fitted: Fitted) -> None:
    by, seen, large = fitted.spec.by, fitted.counts.segments, fitted.parameters.segments
    if not by:
        return
    if seen.empty:
        warn(f"The column {quoted(by.column)} has no values, so by gives no segments. Choose another column.")
    if len(small := seen.difference(large)):
        needs = ", each with more rows than columns" if fitted.spec.kind.name == "qda" else ""
        warn(
            f"The model of all rows scores {counted(len(small), 'segment')} of {quoted(by.column)} too small to fit: "
            f"{listed(small, 5)}. A segment needs rows of two classes{needs}."
        )
    if by.origin == "text" and (alike := lookalikes(seen)):
        warn(
            f"The column {quoted(by.column)} has segments that differ only by case or spaces, and are fitted "
            f"apart: {listed(alike, 4)}. If they are one segment, clean the column."
        )
