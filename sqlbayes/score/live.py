"""Parameters that a query reads from the model's table, as a view, a macro or an export with `model_table` does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from sqlbayes.errors import quoted
from sqlbayes.model import layout
from sqlbayes.model.features import Feature, Scale
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import LOG_ZERO, Key
from sqlbayes.model.words import Splitter
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import plain
from sqlbayes.query.pipeline import Lookup, Pipeline
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import level_text
from sqlbayes.score.parameters import ALL_ROWS, MISSING, SEGMENT_MARK, Parameters, missing_level

_SEGMENT = s.column("level2")
_IS_SINGLE = s.is_null(s.column("feature2"))  # A column's own table, and not one of a pair that it leads.
_LEVELS_INSPECTED = 32
_POLYNOMIALS = ("pooled_term", "class_term")


@dataclass(frozen=True)
class ModelTable:
    """The table that a model is stored in."""

    parts: tuple[str, ...]
    checksum: str = ""
    rows: Sql | None = None
    """What a query reads in place of the name, if that is decided later."""
    remedy: str = "Make the view or macro again."
    """What to do once the model has another shape."""

    @property
    def name(self) -> str:
        return ".".join(self.parts)


class Live(Parameters):
    """Every number from the model's table, in a query that follows any change that keeps its shape."""

    is_live = True

    def __init__(self, pipeline: Pipeline, fitted: Fitted, table: ModelTable) -> None:
        super().__init__(pipeline, fitted)
        self._table = table
        cells = (
            self.dialect.exact(s.column(n)) if kind == "VARCHAR" else s.column(n) for n, kind in layout.COLUMNS.items()
        )
        columns = map(s.named, cells, layout.COLUMNS) if self.dialect.exact_collation else [s.STAR]
        self.model = pipeline.add("model", s.select(*columns, source=table.rows or s.table(*table.parts)))
        """The step that has the rows of the model's table."""
        self._expectations: list[Sql] = []
        self._marks: set[str] = set()
        self._scalars: dict[str, Sql] = {}
        self._by_segment: dict[str, Sql] = {}
        self._lists: dict[str, Sql] = {}
        self._derived: dict[str, dict[str, Sql]] = {}
        self._listed: dict[str, set[str]] = {}
        self._loose_keys: dict[str, Sql] = {}
        self._asked: dict[tuple[Key, str | None], Sql] = {}

    @property
    def provenance(self) -> str:
        version = f"version {self.fitted.version}, fitted {self.fitted.fitted_at:%Y-%m-%d}"
        return f"as its table is when this runs. Written by sqlbayes for {version}"

    def expect(self, condition: Sql) -> None:
        self._expectations.append(condition)

    def priors(self) -> tuple[list[Sql], list[exp.Join]]:
        names, texts = self.pipeline.names, self.fitted.classes.texts
        cells = {names.like("fitted_prior", text): layout.cell(layout.where(class_=text)) for text in texts}
        of_all_rows = s.every(layout.where(statistic="prior"), s.is_null(_SEGMENT))
        query = s.select(*map(s.named, cells.values(), cells), source=s.table(self.model), where=of_all_rows)
        return list(map(s.column, cells)), [s.join(s.table(self.pipeline.add("fitted_priors", query)))]

    def splitter(self, feature: Feature) -> tuple[Splitter, list[exp.Join]]:
        return self._stored_splitter if feature.is_phrased else super().splitter(feature)

    @cached_property
    def _stored_splitter(self) -> tuple[Splitter, list[exp.Join]]:
        names = ("word_rule", "ngrams")
        values = (s.coalesce(s.cast(layout.cell(layout.where(level=n)), "INTEGER"), s.integer(1)) for n in names)
        options = layout.where(statistic="option")
        query = s.select(*map(s.named, values, names), source=s.table(self.model), where=options)
        step = self.pipeline.add("splitting", query, "how the model splits a text")
        return Splitter(self.dialect, *(s.column(name, step) for name in names)), [s.join(s.table(step))]

    def spelling(self, feature: Feature, column: Column) -> str:
        if not (column.assumed or column.storage is Storage.UNKNOWN):
            return column.storage.origin
        first = self.fitted.levels(feature)[:_LEVELS_INSPECTED]
        return next((own for own in ("number", "boolean") if all(level_text(x, own) for x in first)), "text")

    def table(self, key: Key) -> Query:
        level, own = s.column("level"), s.every(layout.where(statistic=key.statistic, feature=key.feature), _IS_SINGLE)
        if any(feature.name == key.feature and feature.is_phrased for feature in self.fitted.spec.features):
            # Format 1 kept other forms of a word. Without the cast, SQLite would build no index for the join.
            level = self.dialect.exact(s.cast(self.reader.one_form(level), "VARCHAR"))
        keys, group = [s.named(level, self.level_column)], [level]
        if self.segment:
            keys, group = [self._segment_key, *keys], [_SEGMENT, level]
        return s.select(*keys, *self.by_class, source=s.table(self.model), where=own, group=group)

    @property
    def _segment_key(self) -> Sql:
        return s.named(s.coalesce(s.concat(s.text(SEGMENT_MARK), _SEGMENT), s.text(ALL_ROWS)), self.segment_column)

    def _segments(self, names: Sequence[str]) -> Query:
        asked = {column.name: key.statistic for (key, _), column in self._asked.items()}
        statistics = {asked[name] for name in names}
        wanted = s.one_of(s.column("statistic"), map(s.text, sorted({"intercept", *statistics})))
        return s.select(
            self._segment_key,
            *(s.named(self._by_segment[name], name) for name in names),
            source=s.table(self.model),
            where=s.every(wanted, s.is_null(s.column("level"))),
            group=[_SEGMENT],
        )

    @cached_property
    def by_class(self) -> list[Sql]:
        """The `class_columns`, as aggregates over the model's rows."""
        cells = (layout.cell(layout.where(class_=text)) for text in self.fitted.classes.texts)
        return list(map(s.named, map(s.or_zero, cells) if self.segment else cells, self.class_columns))

    def checks(self) -> list[exp.Join]:
        name = quoted(self._table.name)
        changed = f"The model {name} has changed since this was made from it. {self._table.remedy}"
        damaged = f"The model {name} is damaged: its rows do not match its checksum. Fit or load it again."
        is_same = s.every(
            layout.has_shape(self.fitted),
            s.compare(layout.cell(layout.where(statistic="format")), "<=", s.integer(layout.FORMAT)),
            *self._expectations,
            *layout.reads_alike(self.fitted),
        )
        problem = s.case(
            (s.negation(s.coalesce(is_same, s.FALSE)), s.text(changed)),
            (s.negation(s.coalesce(layout.is_intact(self.dialect, self.fitted), s.FALSE)), s.text(damaged)),
        )
        return [s.join(s.table(self.pipeline.check("model_check", problem, s.table(self.model))))]

    def number(self, key: Key, class_: str | None = None) -> Sql:
        if (key, class_) not in self._asked:
            pair = (key.feature, key.feature2)
            orders = dict.fromkeys([pair, pair[::-1]] if key.feature2 is not None else [pair])  # A refit may swap them.
            chosen = s.either(
                *(layout.where(statistic=key.statistic, feature=a, feature2=b, class_=class_) for a, b in orders)
            )
            if key.statistic in _POLYNOMIALS:  # A slope has the same first feature as its products.
                chosen = s.every(
                    chosen, *(s.is_null(s.column(name)) for name in Key._fields if getattr(key, name) is None)
                )
            words = [part for part in (*key, class_) if part is not None]
            columns, cell = self._scalars, layout.cell(chosen)
            if self.segment:  # A segment has no rows for a class that it lacks.
                absent = self.dialect.number(LOG_ZERO if key.statistic == "intercept" else 0)
                columns, cell = self._by_segment, s.coalesce(cell, absent)
            self._asked[key, class_] = self._add(columns, cell, *words)
        return self._asked[key, class_]

    def vector(self, key: Key) -> list[Sql]:
        return [self.number(key, text) for text in self.fitted.classes.texts]

    def derived(self, step: str, aggregate: Sql, *words: str) -> Sql:
        """An aggregate over a step that the caller has made from the `model`."""
        return self._add(self._derived.setdefault(step, {}), aggregate, *words)

    def search(self, key: Key, level: Sql, hold: Callable[[Sql], Sql]) -> list[Sql]:
        texts, call = self.fitted.classes.texts, self.dialect.call
        place = hold(call("position", self._list(key, texts[0], "levels"), level))
        return [s.or_zero(call("element", self._list(key, text, "numbers"), place)) for text in texts]

    def respelled(self, key: Key, text: Sql, loosely: Callable[[Sql], Sql]) -> Sql:
        call, first = self.dialect.call, self.fitted.classes.texts[0]
        self._loose_keys[str(key.feature)] = loosely(s.column("level"))
        levels, keys = self._list(key, first, "levels"), self._list(key, first, "loose_levels")
        alike = s.coalesce(call("element", levels, call("position", keys, loosely(text))), text)
        return self.dialect.exact(s.case((s.is_null(call("position", levels, text)), alike), otherwise=text))

    def extremes(self, key: Key) -> list[Sql]:
        own = layout.where(statistic=key.statistic, feature=key.feature)
        return [
            self.derived(self._extremes_step, s.or_zero(layout.cell(own, end)), str(key.feature), end)
            for end in ("lowest", "highest")
        ]

    @cached_property
    def _extremes_step(self) -> str:
        key, value = [s.column("statistic"), s.column("feature")], s.column("value")
        ends = s.named(s.function("MIN", value), "lowest"), s.named(s.function("MAX", value), "highest")
        last = s.every(layout.where(class_=self.fitted.classes.texts[-1]), _IS_SINGLE)
        query = s.select(*key, *ends, source=s.table(self.model), where=last, group=key)
        return self.pipeline.add("model_ranges", query, "the range of each of its tables")

    def bin(self, key: Key, edges: Sequence[float], value: Sql) -> Sql:
        if self.dialect.can("edges_passed"):
            passed = self.dialect.call("edges_passed", self._list(key, None, "edges"), value)
        else:
            passed = self._joined_bin(key, value)
        return s.case((s.not_null(value), s.cast(passed, "VARCHAR")))

    def _joined_bin(self, key: Key, value: Sql) -> Sql:
        """How many edges are at most the value, for an engine without lists."""
        edge = s.column("value")
        columns = {
            "passed": s.over(s.function("ROW_NUMBER"), order=[edge]),
            "low": edge,
            "high": s.coalesce(s.over(s.function("LEAD", edge), order=[edge]), self.dialect.call("infinity")),
        }
        own = layout.where(statistic=key.statistic, feature=key.feature)
        ranges = s.select(*map(s.named, columns.values(), columns), source=s.table(self.model), where=own)
        name = plain(f"{key.feature}_{key.statistic}s")
        step = self.pipeline.add(name, ranges, f"the bins of {key.feature}, but for the first")
        passed, low, high = (s.column(column, step) for column in columns)
        inside = s.every(s.compare(value, ">=", low), s.compare(value, "<", high))
        column = self.pipeline.names.like(name, "passed")
        self.input_lookups.append(Lookup([s.join(s.table(step), inside, left=True)], {column: s.or_zero(passed)}))
        return s.column(column)

    def scale(self, feature: Feature) -> list[Sql]:
        cells = {name: layout.cell(layout.where(statistic=name, feature=feature.name)) for name in Scale._fields}
        span = s.function("NULLIF", s.subtract(cells["high"], cells["low"]), s.integer(0))
        cells["per_unit"] = s.or_zero(s.divide(self.dialect.number(3), span))
        return [self._add(self._scalars, cell, feature.name, name) for name, cell in cells.items()]

    def _placed(self, keys: Sequence[Key]) -> Query:
        names = self.dialect.call("array", [s.text(feature.name) for feature in self.fitted.spec.standardised])
        # A refit may swap the two features of a product.
        places = [s.or_zero(self.dialect.call("position", names, s.column(name))) for name in ("feature", "feature2")]
        order = s.add(s.multiply(s.integer(len(keys)), self.dialect.greatest(*places)), self.dialect.least(*places))
        return s.select(
            *([self._segment_key] if self.segment else []),
            s.named(order, self.key_column),
            *self.by_class,
            source=s.table(self.model),
            where=layout.where(statistic=keys[0].statistic),
            group=[*([_SEGMENT] if self.segment else []), s.column("feature"), s.column("feature2")],
        )

    def special(self, feature: Feature, value: Sql) -> Sql:
        own = layout.where(statistic="special", feature=feature.name)
        level = s.named(s.concat(s.text("["), s.column("level"), s.text("]")), self.level_column)
        query = s.select(s.named(s.column("value"), self.key_column), level, source=s.table(self.model), where=own)
        step = self.pipeline.add(plain(f"{feature.name}_specials"), query, f"the special values of {feature.name}")
        match = s.join(s.table(step), s.equal(s.column(self.key_column, step), value), left=True)
        column = self.pipeline.names.like(feature.name, "special")
        self.input_lookups.append(Lookup([match], {column: s.column(self.level_column, step)}))
        return s.column(column)

    def missing_level(self, feature: Feature) -> Sql:
        if feature.origin != "text":
            return s.text(MISSING)
        depth = missing_level(self.fitted.counts, feature).count("(")
        *marks, last = ("(" * n + MISSING + ")" * n for n in range(depth + 2))
        self._marks.update(marks)
        is_free = (
            s.is_null(layout.cell(layout.where(statistic="count", feature=feature.name, level=m))) for m in marks
        )
        first_free = s.case(*zip(is_free, map(s.text, marks), strict=True), otherwise=s.text(last))
        return self._add(self._scalars, first_free, feature.name, "missing")

    def positive(self) -> Sql:
        if len(self.fitted.classes) > 2:
            return super().positive()
        given = layout.cell(layout.where(statistic="option", level="positive"), "text")
        is_first = s.equal(given, s.text(self.fitted.classes.texts[0]))
        return self._add(self._scalars, s.subtract(s.integer(1), s.flag(is_first)), "positive")

    def _joins(self, step: str, used: set[str]) -> Iterator[exp.Join]:
        def one_row(name: str, cells: dict[str, Sql], source: str, where: Sql | None = None) -> Iterator[exp.Join]:
            for part in self._parts([column for column in cells if column in used]):
                row = s.select(*(s.named(cells[own], own) for own in part), source=s.table(source), where=where)
                comment = f"what {step} reads of the model, in one row"
                yield s.join(s.table(self.pipeline.add(f"{step}_{name}", row, comment)))

        marked = [s.one_of(s.column("level"), map(s.text, sorted(self._marks)))] if self._marks else []
        scalar_rows = s.either(s.is_null(s.column("level")), layout.where(statistic="option"), *marked)
        sources = {**self._derived, **({self._list_step: self._lists} if self._lists else {})}
        yield from self._segment_joins(step, [name for name in self._by_segment if name in used])
        yield from one_row("parameters", self._scalars, self.model, scalar_rows)
        for source, cells in sources.items():
            yield from one_row("lists", cells, source)

    @cached_property
    def _list_step(self) -> str:
        key = [s.column(name) for name in ("statistic", "feature", "class")]
        lists = (
            s.named(self.dialect.call("collect", s.column(column), s.column(order)), name)
            for name, column, order in (
                ("levels", "level", "level"),
                *([("loose_levels", "loose_level", "level")] if self._loose_keys else []),
                ("numbers", "value", "level"),
                ("edges", "value", "value"),
            )
        )
        wanted = (
            s.every(layout.where(statistic=name), s.one_of(s.column("feature"), map(s.text, sorted(features))))
            for name, features in self._listed.items()
        )
        rows = s.select(s.STAR, source=s.table(self.model), where=s.every(s.either(*wanted), _IS_SINGLE))
        if self._loose_keys:  # Two levels that are loosely the same match nothing that way.
            ways = {self.dialect.render(way): way for way in self._loose_keys.values()}
            users = {sql: [s.text(name) for name, way in self._loose_keys.items() if way == ways[sql]] for sql in ways}
            loose = s.case(*((s.one_of(s.column("feature"), users[sql]), way) for sql, way in ways.items()))
            is_alone = s.equal(s.over(s.count(), partition=[*key, loose]), s.integer(1))
            rows = s.select(
                s.STAR, s.named(s.case((is_alone, loose)), "loose_level"), source=s.subquery(rows, "listed")
            )
        return self.pipeline.add("model_lists", s.select(*key, *lists, source=s.subquery(rows, "cells"), group=key))

    def _list(self, key: Key, class_: str | None, column: str) -> Sql:
        self._listed.setdefault(key.statistic, set()).add(str(key.feature))
        chosen = layout.where(statistic=key.statistic, feature=key.feature, class_=class_)
        only = self.dialect.call("only_list", s.column(column), chosen)
        return self._add(self._lists, only, plain(str(key.feature)), column)

    def _add(self, columns: dict[str, Sql], value: Sql, *words: str) -> Sql:
        name = self.pipeline.names.like(*words)
        columns[name] = value
        return s.column(name)
