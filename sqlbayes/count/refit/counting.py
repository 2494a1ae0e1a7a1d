"""The steps of a training query that scan the rows, for classes, totals, levels and words.

No alias here repeats the name of a column that it is computed from, as ClickHouse would read the alias instead.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from sqlbayes.count.queries import WEIGHT, fault_example
from sqlbayes.count.refit import checks, moments
from sqlbayes.count.refit.cells import PLACE, Cells, places
from sqlbayes.count.refit.reading import Inputs
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import Key
from sqlbayes.model.words import Splitter
from sqlbayes.query import syntax as s
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families import base
from sqlbayes.score.families.base import Fault, LevelCount, Measure, Total, WordCount

_LARGEST = 1e130  # Larger measurements cannot be squared and summed.
_MAX_COMBINATIONS = 20_000  # A hash table of more groups leaves the processor's cache.
_MAX_LEVEL_SCANS = 6


class Counting:
    def __init__(self, plan: Steps, fitted: Fitted, inputs: Inputs, cells: Cells) -> None:
        self._plan, self._fitted, self._inputs, self._rows = plan, fitted, inputs, inputs.rows
        self._dialect, self._spec, self._cells = plan.dialect, fitted.spec, cells
        self._measures = [(f, measure) for f in fitted.spec.features for measure in self._measures_of(f)]

    def _measures_of(self, feature: Feature) -> Iterator[Measure]:
        """What its family would count of the column of `inputs`."""
        column, reader = self._inputs.columns[feature], self._inputs.reader
        if not feature.is_level:
            copy = replace(feature, column=column.name, transform=None)
            yield from feature.type.family(self._spec, (copy,)).measures(self._rows.source, reader)
        if feature.distribution == "gaussian":
            value = reader.known_number(column)
            is_large = s.compare(self._dialect.call("abs", value), ">", self._dialect.number(_LARGEST))
            yield Fault(column, is_large, base.INFINITE)
            yield from (Total(Key(statistic), value) for statistic in ("count", "sum"))

    def count(self) -> None:
        """Add the steps up to `counts`."""
        self._census()
        moments.count(self._plan, self._spec, self._inputs, self._cells)
        self._levels()
        for feature, measure in self._measures:
            if isinstance(measure, WordCount):
                self._words(feature, measure)
        self._cells.add_counts()

    def _census(self) -> None:
        """One scan finds the classes, the totals and what is wrong with the rows."""
        plan, rows, used = self._plan, self._rows, s.column("is_used")
        totals = {Key(m.key.statistic, f.name): m.value for f, m in self._measures if isinstance(m, Total)}
        faults = [*self._inputs.faults, *((f.name, m) for f, m in self._measures if isinstance(m, Fault))]
        is_valid = s.every(s.compare(WEIGHT, ">=", s.integer(0)), rows.reader.is_finite(WEIGHT))
        figures = {
            "all_rows": s.count(),
            "all_count": rows.count(),
            **({} if rows.weight is None else {"bad_weights": s.subtract(s.count(), s.total(s.flag(is_valid)))}),
            **{
                f"all_{self._cells.name(k)}": (rows.count if k.statistic == "count" else rows.total)(v)
                for k, v in totals.items()
            },
            **{f"fault_{i}": fault_example(rows, fault) for i, (_, fault) in enumerate(faults)},
        }
        marked = s.select(*rows.carried, s.named(s.flag(rows.condition), "is_used"), s.STAR, source=rows.source.named())
        census = s.select(
            *self._inputs.heading,
            *rows.groups,
            used,
            *map(s.named, figures.values(), figures),
            source=s.subquery(marked, "marked"),
            group=[*rows.groups, used],
        )
        plan.add("census", census, "each label’s rows and totals, and an example of each fault")
        plan.compute_once("census")
        checks.check_census(plan, self._fitted, faults)

        gaussian_sums = {Key("sum", feature.name) for feature in self._spec.distributed("gaussian")}
        keys = {self._cells.name(key): key for key in (Key("count"), *totals) if key not in gaussian_sums}
        sums = (s.named(s.cast(s.total(s.column(f"all_{name}")), "DOUBLE"), name) for name in keys)
        groups = list(map(s.column, self._inputs.grouped_by))
        by_class = s.select(
            *groups,
            *sums,
            source=plan.table("census"),
            joins=[s.join(plan.table("census_check"))],
            where=checks.IS_COUNTED,
            group=groups,
        )
        plan.add("totals", by_class, "the same by class, of the rows that the model learns from")
        self._cells.file_columns("totals", list(keys.values()))
        why = s.case((s.is_null(s.column("class")), s.text("unlabelled")), otherwise=s.text("incomplete"))
        self._cells.file("census", s.column("all_count"), {"statistic": why}, where=s.negation(checks.IS_COUNTED))

    def _packs(self) -> list[list[Feature]]:
        """Which columns of levels share a scan: those whose combinations were few when the model was fitted."""
        features = self._spec.distributed("categorical")
        sizes = {f: 1 + len(self._fitted.counts.grid(Key("count", f.name)).levels) for f in features}
        groups = len(self._fitted.classes) * (1 + len(self._fitted.levels(self._spec.by)) if self._spec.by else 1)
        packs: list[list[Feature]] = []
        for feature in sorted(features, key=sizes.__getitem__):
            joined = [*packs[-1], feature] if packs else []
            combinations = groups * math.prod(sizes[member] for member in joined)
            is_last = len(packs) >= min(_MAX_LEVEL_SCANS, self._dialect.max_scans)
            if joined and (combinations <= _MAX_COMBINATIONS or is_last):
                packs[-1] = joined
            else:
                packs.append([feature])
        return packs

    def _levels(self) -> None:
        plan, rows, inputs = self._plan, self._rows, self._inputs
        bins = {feature: measure.text for feature, measure in self._measures if isinstance(measure, LevelCount)}
        for pack in self._packs():
            names = {feature: f"value_{self._cells.number(feature)}" for feature in pack}
            values = (s.named(bins.get(f) or inputs.columns[f].sql, name) for f, name in names.items())
            key = [*rows.groups, *map(s.column, names.values())]
            query = s.select(*key, s.named(rows.count(), "size"), source=rows.narrowed(*values), group=key)
            plan.add("combinations", query, f"the rows with each combination of {', '.join(f.name for f in pack)}")
            texts = [s.column(name) if f in bins else inputs.levels[f].text(name) for f, name in names.items()]
            query = s.select(
                *self._inputs.heading,
                s.named(s.pick(PLACE, (s.integer(self._cells.number(f)) for f in pack)), "feature"),
                s.named(s.pick(PLACE, texts), "level"),
                s.column("size"),
                source=plan.table("combinations"),
                joins=places(len(pack)),
            )
            plan.add("levels_seen", query, "a line for each of those columns, with its value as a level")
            self._file_levels("levels_seen", "count", s.column("feature"))

    def _file_levels(self, step: str, statistic: str, feature: Sql) -> None:
        key = self._cells.own_key(step) | {"statistic": s.text(statistic), "feature": feature}
        self._cells.file(step, s.column("size"), key, where=s.not_null(s.column("level")))

    def _words(self, feature: Feature, measure: WordCount) -> None:
        rows, word = self._rows, s.column("word")
        splitter, text = Splitter.of(self._dialect, self._spec), self._inputs.columns[feature].sql
        for statistic in ("rows_with", "occurrences")[: 1 + measure.occurrences]:
            split, joins = splitter.selected(feature, text, distinct=statistic == "rows_with")
            each = s.select(
                *rows.carried, s.named(split, "word"), source=rows.source.named(), joins=joins, where=rows.condition
            )
            query = s.select(
                *self._inputs.heading,
                s.named(word, "level"),
                s.named(rows.count(), "size"),
                source=s.subquery(each, "words"),
                where=s.compare(word, "<>", s.text("")),
                group=[*rows.groups, word],
            )
            what = "the rows that hold each word" if statistic == "rows_with" else "how often each word occurs"
            self._plan.add(statistic, query, f"{what} in {feature.name}")
            self._file_levels(statistic, statistic, s.integer(self._cells.number(feature)))
