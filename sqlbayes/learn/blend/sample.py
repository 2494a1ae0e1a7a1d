"""The rows that a blend's weights are learned on: a bounded sample, in folds, that does not depend on their order.

Equal rows become one row with their summed weight, and each whole unit of that weight goes to a fold. So a table
 of frequencies gives the same model as the rows that it stands for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlglot import exp

from sqlbayes.count import folds
from sqlbayes.count.counting import Census
from sqlbayes.engines import Engine
from sqlbayes.learn.design import sampling_rates
from sqlbayes.learn.relations import ROW, numbered, renamed, stage
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Floats
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families import blend

FOLDS = 5

_ROWS_PER_TERM, _MIN_ROWS, _MAX_ROWS = 400, 10_000, 40_000
_MAX_CELLS, _FEWEST_ROWS = 16_000_000, 500
"""The bound on rows × classes × terms, and the rows that are drawn all the same."""
_THIN, _BUNDLES, _QUICK_COLUMNS = 20, 32, 3
_STRIDE = 7  # More than the folds, and a prime, so that the rows' numbers spread over any buckets.
_HELD, _COPIES, _UNITS, _CHANCE, _LOT = map(s.column, ("held", "copies", "units", "chance", "lot"))
_FOLD, _SHARE = s.column("own_fold"), s.column("share")


@dataclass(frozen=True)
class Sample:
    rows: Labelled
    """In folds. A row weighs as much as all those that it stands for."""
    held_out: Labelled
    """What the model of each fold must not count: the sample's own rows, or all the rows of its entities."""
    row: Sql
    emphasis: dict[str, float]
    """By class, the factor of a row's weight in the loss, which restores the classes' shares."""
    size: float
    """The effective number of rows."""
    is_thin: bool
    """Whether it has only a few rows of each of many classes."""
    distinct_rows: int

    def thinned(self, most: int) -> Labelled:
        """At most about so many of the rows."""
        step = -(-self.distinct_rows // most)
        number = s.cast(
            self.rows.dialect.call("floor", s.divide(s.cast(self.row, "DOUBLE"), s.integer(_STRIDE))), "BIGINT"
        )
        return self.rows.where(s.equal(s.remainder(number, step), s.integer(0))) if step > 1 else self.rows


def draw(engine: Engine, spec: Spec, rows: Labelled, census: Census) -> Sample:
    counts_rows = spec.row_weight == 1
    units = census.class_rows if counts_rows else census.class_sizes
    terms, classes = len(blend.terms_of(spec)) + 2 * len(spec.distributed("gaussian")), len(census.classes)
    wanted = max(min(np.clip(_ROWS_PER_TERM * terms, _MIN_ROWS, _MAX_ROWS), _MAX_CELLS / terms / classes), _FEWEST_ROWS)
    rates = sampling_rates(units, wanted / units.sum())
    drawer = _Drawer(engine, spec, rows, census.classes, rates)
    # Choosing rows before grouping them is far quicker, and as good unless equal rows are common.
    held = drawer.quickly(float(rates @ units)) if rates.min() < 1 and not (counts_rows and rows.weight) else None
    sampled, held_out, row = drawer.dealt(held or drawer.evenly())
    by_class = s.select(
        s.named(sampled.class_text(), "class"), s.named(sampled.weight or s.NULL, "weight"), source=sampled.rows()
    )
    query = s.select(
        s.column("class"), s.total(s.column("weight")), source=s.subquery(by_class, "rows"), group=[s.column("class")]
    )
    drawn, scale = dict(engine.rows(query)), float(rates.max()) / spec.row_weight
    emphasis = {
        k: scale * whole / drawn[k] for k, whole in zip(census.classes, census.class_rows, strict=True) if k in drawn
    }
    if entity := _entity(spec, rows):
        values = [rows.reader.grouping(column) for column in drawer.columns]
        held_out = replace(rows, fold=folds.entity_fold(rows, entity, values, FOLDS))
    is_thin = rates.min() < 1 and wanted < _THIN * classes
    (last,) = engine.aggregates([s.function("MAX", row)], sampled.source.named())
    return Sample(
        sampled, held_out, row, emphasis, scale * float(census.class_rows.sum()), is_thin, (last or 0) // _STRIDE
    )


def _entity(spec: Spec, rows: Labelled) -> Column | None:
    return rows.source.column(spec.entity) if spec.entity and rows.source.has(spec.entity) else None


class _Drawer:
    def __init__(self, engine: Engine, spec: Spec, rows: Labelled, classes: Sequence[str], rates: Floats) -> None:
        self._engine, self._spec, self._rows, self._entity = engine, spec, rows, _entity(spec, rows)
        # In order of name, so that the order of the source's columns has no say either.
        read = sorted({rows.source.column(feature.column) for feature in spec.inputs}, key=lambda column: column.name)
        self.columns = list(dict.fromkeys([rows.target, *read, *filter(None, [self._entity])]))
        self._copies = numbered("value", len(self.columns))
        self._most = engine.dialect.number(float(rates.max()))
        self._rates = [
            (s.text(k), engine.dialect.number(rate)) for k, rate in zip(classes, rates.tolist(), strict=True)
        ]

    def quickly(self, expected: float) -> Relation | None:
        """Each distinct row by the chance of its class, however many copies it has. None if that was too uneven.

        Hashing every column takes longer than counting them does, so a few columns of fractions are tried first.
        One alone is quickest, as the engine then reads the other columns only for the rows that are drawn.
        """
        rows, places = self._rows, range(len(self.columns))
        fractions = [place for place in places[1:] if self.columns[place].storage is Storage.FRACTION][:_QUICK_COLUMNS]
        shortcuts = [fractions[:1], [0, *fractions]] if 0 < len(fractions) < len(places) - 1 else []
        for hashed in [*shortcuts, list(places)]:
            lot = folds.lot(rows.dialect, [rows.reader.grouping(self.columns[place]) for place in hashed])
            # DuckDB tests a condition while it scans only if no other stands beside it.
            likely = s.select(s.STAR, source=rows.source.named(), where=s.compare(lot, "<", self._most))
            chosen = replace(rows, source=rows.source.derived(s.fenced(likely)))
            grouped = self._grouped(chosen.where(s.compare(lot, "<", s.case(*self._rates, of=rows.class_text()))))
            held = self._held(grouped, s.case(*self._rates, of=rows.class_text(self._copies[0])), is_drawn=True)
            together = [self._copies[place] for place in hashed]
            sizes = s.subquery(
                s.select(s.named(s.total(_COPIES), "size"), source=held.named(), group=together), "sizes"
            )
            size = s.column("size")
            copies, squares = self._engine.aggregates([s.total(size), s.total(s.multiply(size, size))], sizes)
            # A common value, such as NULL, is drawn wholly or not at all. One column is likelier to have such a value.
            if copies and copies > (0.97 if len(hashed) == 1 else 0.9) * expected and squares < 4 * copies:
                return held
        return None

    def evenly(self) -> Relation:
        """Each distinct row by a chance in proportion to its units."""
        rows, dialect = self._rows, self._rows.dialect
        rate = s.case(*self._rates, of=rows.class_text(self._copies[0]))
        return self._held(self._grouped(rows), dialect.least(s.multiply(rate, self._units), dialect.number(1)))

    @property
    def _units(self) -> Sql:
        dialect = self._rows.dialect
        whole = dialect.greatest(dialect.call("floor", s.add(_HELD, dialect.number(0.5))), dialect.number(1))
        return whole if self._spec.row_weight == 1 else _COPIES

    def _grouped(self, rows: Labelled) -> Sql:
        values = [*(rows.reader.grouping(column) for column in self.columns), rows.weight or rows.dialect.number(1)]
        named = renamed(values, [*self._copies, s.column("weight")])
        chosen = s.select(*named, source=rows.source.named(), where=rows.condition)
        sums = renamed([s.total(s.column("weight")), s.cast(s.count(), "DOUBLE")], [_HELD, _COPIES])
        return s.subquery(
            s.select(*self._copies, *sums, source=s.subquery(chosen, "chosen"), group=self._copies), "grouped"
        )

    def _held(self, grouped: Sql, chance: Sql, *, is_drawn: bool = False) -> Relation:
        figures = renamed([self._units, chance, folds.lot(self._rows.dialect, self._copies)], [_UNITS, _CHANCE, _LOT])
        chances = s.subquery(s.select(s.STAR, *figures, source=grouped), "chances")
        return stage(
            self._engine,
            s.select(s.STAR, source=chances, where=None if is_drawn else s.compare(_LOT, "<", _CHANCE)),
            self._rows.source,
        )

    def dealt(self, drawn: Relation) -> tuple[Labelled, Labelled, Sql]:
        """The drawn rows in folds, by the weight that they stand for and by their own, and their numbers."""
        rows, dialect = self._rows, self._rows.dialect
        order = [self._copies[0], _LOT, dialect.call("shuffle", self._copies)]
        placed = s.select(
            s.STAR, s.named(s.over(s.function("ROW_NUMBER"), order=order), ROW.name), source=drawn.named()
        )
        if self._entity:
            copy = replace(self._entity, name=self._copies[self.columns.index(self._entity)].name, alias=None)
            shares = renamed([folds.entity_fold(rows, copy, self._copies, FOLDS), dialect.number(1)], [_FOLD, _SHARE])
            dealt = s.select(s.STAR, *shares, source=s.subquery(placed, "placed"))
        else:
            dealt = self._scattered(s.subquery(placed, "placed"))
        figures = {
            "_fold": ("INTEGER", _FOLD),
            "_row": ("BIGINT", s.add(s.multiply(ROW, s.integer(_STRIDE)), _FOLD)),
            "_held": ("DOUBLE", s.multiply(_HELD, _SHARE)),
            "_weight": ("DOUBLE", s.divide(s.multiply(_HELD, _SHARE), _CHANCE)),
        }
        added = [Column.typed(rows.source.fresh_name(name), kind) for name, (kind, _) in figures.items()]
        values = [*self._copies, *(s.cast(value, kind) for kind, value in figures.values())]
        names = numbered("dealt", len(values))
        inner = s.select(*renamed(values, names), source=s.subquery(dealt, "shares"))
        columns = [*self.columns, *added]
        query = s.select(*renamed(names, [column.sql for column in columns]), source=s.subquery(inner, "dealt"))
        source = self._engine.hold(replace(rows.source.derived(query, columns), leases=(drawn,)))
        fold_column, row, own_weight, weight = added
        in_folds = replace(rows, source=source, fold=fold_column.sql)
        return replace(in_folds, weight_column=weight), replace(in_folds, weight_column=own_weight), row.sql

    def _scattered(self, placed: Sql) -> exp.Select:
        """Each row's `share` in each `fold`. Single rows are dealt in turn, and the units of others fall at random.

        Were those dealt evenly too, every fold would hold the same noise, which would then look confirmed.
        """
        dialect, bundle = self._rows.dialect, s.column("bundle")
        every_bundle = s.subquery(
            s.values("bundles", [bundle.name], ([s.integer(i)] for i in range(_BUNDLES))), "bundles"
        )
        is_single = s.equal(_UNITS, s.integer(1))
        at_random = s.cast(
            dialect.call("floor", s.multiply(s.integer(FOLDS), folds.lot(dialect, [_LOT, bundle]))), "BIGINT"
        )
        carried = [*self._copies, ROW, _HELD, _CHANCE]
        fold = s.named(s.case((is_single, s.remainder(ROW, FOLDS)), otherwise=at_random), _FOLD.name)
        bundles = s.select(
            *carried, _UNITS, fold, source=placed, joins=[s.join(every_bundle)], where=s.compare(bundle, "<", _UNITS)
        )
        # Many units fall in bundles, and stray from an even share only as far as they would one by one.
        size, even = dialect.least(_UNITS, dialect.number(_BUNDLES)), dialect.number(1 / FOLDS)
        stray = s.multiply(s.subtract(s.divide(s.count(), size), even), s.function("SQRT", s.divide(size, _UNITS)))
        share = s.named(s.add(even, stray), _SHARE.name)
        return s.select(*carried, _FOLD, share, source=s.subquery(bundles, "each"), group=[*carried, _UNITS, _FOLD])
