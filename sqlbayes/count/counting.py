"""Running the GROUP BY queries of training."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np
import pandas as pd

from sqlbayes.count import queries as count
from sqlbayes.count.queries import Labelled
from sqlbayes.count.segmenting import too_large_for_segments, too_many_segments
from sqlbayes.count.sketching import sketch
from sqlbayes.count.tally import Tally, too_many_levels
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, printable, quoted, warn
from sqlbayes.model import histograms
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.matrices import Pairs
from sqlbayes.model.spec import MAX_CELLS, MAX_CLASSES, MAX_SEGMENTS, Spec
from sqlbayes.model.statistics import Floats, Grid, Key, Statistics, ratio
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.relation import Relation
from sqlbayes.query.values import Classes
from sqlbayes.score import families
from sqlbayes.score.families import base
from sqlbayes.score.families.base import Fault, LevelCount, Total, WordCount

MAX_FOLDS = 200
_MAX_FETCHED = 20_000_000
_MAX_GROUPS = 500_000  # Of segment, fold and class.
_MIN_PACKED_ROWS = 200_000
_MAX_COMBINATIONS = 20_000  # A hash table of more groups leaves the processor's cache.
_MAX_CONDITION = 1e3  # Sums of squares that exceed the scatter by more are taken again, about the mean.
_GROUPS = (1, 2, 3)
_M = TypeVar("_M")


class Counter:
    """Counts the labelled rows of a source. Its arrays have the axes of a `Tally`."""

    def __init__(self, engine: Engine, spec: Spec, rows: Labelled) -> None:
        """Take the census, which refuses a bad target or weight before any costly query."""
        self._engine, self._spec, self._rows = engine, spec, rows
        limit = _MAX_GROUPS if rows.by else (MAX_CLASSES + 2) * (1 if rows.fold is None else MAX_FOLDS)
        census = engine.frame(count.census(rows, limit))
        self._refuse(census, limit)
        known = census[census["class"].notna()]
        self.classes = Classes.sorted(known["class"][known["used"] > 0], spec.label_type).texts
        self.folds = sorted(set(known["fold"].tolist())) or [0]
        self.size = int(known["rows"].sum())
        self.unlabelled = float(census["all"].sum() - known["all"].sum())
        self.incomplete = float((known["all"] - known["used"]).sum())
        self._rows = replace(rows, has_gaps=self.incomplete > 0)
        used = known[known["used"] > 0]
        self._tally = Tally(used, self.classes, self.folds, rows.source.description)
        self._check_segments()
        self._tally.whole[0].numbers = {Key("unlabelled"): self.unlabelled, Key("incomplete"): self.incomplete}
        weights = self._tally.sums(used.drop(columns=["rows", "all", "invalid"]))
        self._tally.file([Key("count")], weights)
        self._weights: Floats = weights[0]
        self.class_rows: Floats = self._weights.sum(axis=(0, 1))

    def warn_of_left_out(self) -> None:
        if self.unlabelled:
            warn(f"Left out {counted(self.unlabelled, 'row')} with no label in {quoted(self._spec.target)}.")
        if self.incomplete:
            warn(
                f"Left out {counted(self.incomplete, 'row')} with a missing number, as {self._spec.kind.name} "
                "fits on complete rows."
            )

    def count(self, histogram_bins: int | None = histograms.BINS) -> dict[int, Statistics]:
        """Each fold's counts. Without folds there is one, 0."""
        rows, used = self._rows, families.counting(self._spec)
        measures = [measure for family in used for measure in family.measures(rows.source, rows.reader)]

        def of_type(kind: type[_M]) -> list[_M]:
            return [measure for measure in measures if isinstance(measure, kind)]

        self._check([*of_type(Fault), *self._segment_faults()])
        if self.classes:
            self._count_totals(of_type(Total))
            gaussians = self._spec.distributed("gaussian")
            for chunk in [slice(None)] if self._spec.block else self._chunks(len(gaussians), each=3):
                self._count_moments(gaussians[chunk])
            if levels := of_type(LevelCount):
                keys = [Key("count", measure.feature) for measure in levels]
                query = count.levels(rows, levels, self._packs(levels), _MAX_FETCHED)
                self._file_levels(keys, query)
            for words in of_type(WordCount):
                keys = [Key(name, words.feature) for name in ("rows_with", "occurrences")[: 1 + words.occurrences]]
                self._file_levels(keys, count.words(rows, self._spec, words, _MAX_FETCHED))
            for family in used:
                family.check(self._tally.whole[0])
            if histogram_bins:
                self._count_histograms(histogram_bins)
        return self._tally.counts()

    def _refuse(self, census: pd.DataFrame, limit: int) -> None:
        target = quoted(self._spec.target)
        by, is_cut = self._rows.by, len(census) == limit
        if by and census["segment"].nunique() > MAX_SEGMENTS:
            raise too_many_segments(by)
        if (is_cut and not by) or census["class"].nunique() > MAX_CLASSES:
            raise Error(
                f"The target {target} has more than {MAX_CLASSES:,} distinct values, the most classes that a model "
                f"takes. {how_to_cut(self._spec.target)} If it is an identifier, choose another target."
            )
        if by and is_cut:
            raise too_large_for_segments(by)
        if census["invalid"].sum():
            raise Error(
                f"The weight {quoted(self._spec.options.weight)} is negative, missing or infinite in "
                f"{counted(census['invalid'].sum(), 'row')}. Correct those rows, or filter them out."
            )
        if census["class"].isna().any():
            rows = self._rows
            unreadable = s.every(rows.reader.is_filled(rows.target), s.is_null(rows.class_text()))
            self._check([Fault(rows.target, unreadable, "holds {}, which cannot be a class of this model. Clean it.")])

    def _check_segments(self) -> None:
        figures = 3 * len(self._spec.features) + len(self._spec.block) ** 2 // 2
        if self._rows.by and math.prod(self._tally.shape) * figures > MAX_CELLS:
            raise too_large_for_segments(self._rows.by)

    def _segment_faults(self) -> Iterator[Fault]:
        rows = self._rows
        if rows.by and (column := rows.read(rows.by)).storage.origin != rows.by.origin != "text":
            unreadable = s.every(rows.reader.is_filled(column), s.is_null(rows.segment_text()))
            yield Fault(column, unreadable, "holds {}, which cannot be a segment of this model. Clean it.")

    def _check(self, faults: Sequence[Fault]) -> None:
        examples = self._engine.aggregates([count.fault_example(self._rows, f) for f in faults], self._rows.rows())
        for fault, example in zip(faults, examples, strict=True):
            if example is not None:
                raise Error(f"The column {quoted(fault.column.name)} {fault.complaint.format(quoted(example))}")

    def _chunks(self, size: int, each: int = 1) -> list[slice]:
        """Runs of things, of `each` aggregates, that one query can take."""
        width = self._engine.dialect.widest_aggregation // each
        return [slice(start, start + width) for start in range(0, size, width)]

    def _count_totals(self, totals: Sequence[Total]) -> None:
        for chunk in self._chunks(len(totals)):
            sums = self._tally.sums(self._engine.frame(count.totals(self._rows, totals[chunk])))
            self._tally.file([total.key for total in totals[chunk]], sums)

    def _count_moments(self, features: Sequence[Feature]) -> None:
        """Plain sums serve where they lose few digits. Other columns are summed again, about their means."""
        if not features:
            return
        pairs = self._pairs(features)
        rows, mean, scatter, squares = self._moments(features)
        if (overflowed := ~np.isfinite(squares).all(axis=_GROUPS) | (np.abs(mean) > 1e130).any(axis=_GROUPS)).any():
            raise Error(f"The column {quoted(pairs.features[overflowed.argmax()])} {base.INFINITE}")
        is_exact = (rows == 1) & (self._rows.weight is None)  # One value has no scatter.
        again = ((squares > _MAX_CONDITION * scatter[pairs.diagonal]) & ~is_exact).any(axis=_GROUPS)
        if again.any():
            again |= pairs.full
            part = list(compress(features, np.asarray(again)))
            _, shift, scatter[slice(None) if pairs.full else again], _ = self._moments(part, mean[again])
            mean[again] += shift
        self._tally.file_moments(pairs, rows, mean, scatter)

    def _pairs(self, features: Sequence[Feature]) -> Pairs:
        return Pairs(tuple(feature.name for feature in features), full=bool(self._spec.block))

    def _moments(
        self, features: Sequence[Feature], centres: Floats | None = None
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Counts, means less the centres, scatters, and each column's sum of squares."""
        pairs, columns = self._pairs(features), [self._rows.read(feature) for feature in features]
        size, (left, right) = len(features), pairs.places
        held = None if centres is None else self._hold_centres(centres)
        queries = (count.moments(self._rows, columns, pairs, part, held) for part in self._chunks(2 * size + len(left)))
        sums = np.concatenate([self._tally.sums(self._engine.frame(query)) for query in queries])
        rows, linear, products = sums[:size], sums[size : 2 * size], sums[2 * size :]
        with np.errstate(all="ignore"):
            mean = ratio(linear, rows)
            return rows, mean, products - mean[left] * linear[right], products[pairs.diagonal]

    def _hold_centres(self, centres: Floats) -> Relation:
        columns = self._tally.keys() | {f"centre{j}": values.ravel() for j, values in enumerate(centres)}
        return self._engine.constant(pd.DataFrame(columns)[self._weights.ravel() > 0].reset_index(drop=True))

    def _packs(self, levels: Sequence[LevelCount]) -> list[list[int]]:
        """Which columns share a scan: in a large table, those whose combinations of levels are few."""
        if len(levels) > self._engine.dialect.max_scans:
            return []
        if len(levels) == 1 or self.size < _MIN_PACKED_ROWS:
            return [[position] for position in range(len(levels))]
        found = dict(self._engine.rows(count.varieties(self._rows, levels, first=_MAX_COMBINATIONS // 4)))
        sizes = [found.get(position, 0) for position in range(len(levels))]
        packs: list[list[int]] = []
        for position in sorted(range(len(levels)), key=sizes.__getitem__):
            joined = [*packs[-1], position] if packs else []
            combinations = math.prod(sizes[member] + 1 for member in joined) * math.prod(self._tally.shape)
            if joined and combinations <= _MAX_COMBINATIONS:
                packs[-1] = joined
            else:
                packs.append([position])
        return packs

    def _file_levels(self, keys: Sequence[Key], query: s.Query) -> None:
        cells = self._engine.long_frame(query)
        if len(cells) == _MAX_FETCHED:
            raise too_many_levels(keys[int(cells["position"].mode()[0])])
        self._tally.file_levels(keys, cells)

    def _count_histograms(self, bins: int) -> None:
        numbers = [feature for feature in self._spec.features if feature.type.reads is Reads.NUMBERS]
        found = sketch(self._engine, self._rows, self.size, numbers, bins) if numbers else {}
        counts = self._tally.whole[0]
        for name, grid in found.items():
            scale = counts.vector(Key("count", name)).sum() / grid.values.sum()
            counts.grids[Key("histogram", name)] = Grid(grid.levels, grid.values * scale)


def how_to_cut(target: str) -> str:
    name = DUCKDB.render(s.identifier(printable(target)))
    return (
        "sqlbayes classifies, and does not predict a measurement: cut that into a few bands in a query, as in "
        f"CASE WHEN {name} < 100 THEN 'low' ELSE 'high' END."
    )
