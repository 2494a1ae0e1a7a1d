"""A model as one SELECT in any dialect, for tables that need not exist on the connected engine."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from sqlbayes.errors import Error, quoted
from sqlbayes.io.sources import is_in_database, is_query, query_relation
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.naming import parse_name
from sqlbayes.query.pipeline import MACRO_PREFIX, Pipeline
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.syntax import Query
from sqlbayes.score import predict
from sqlbayes.score.decide.costs import ROW_HASH, Costs, CostTable, Pricing, can_multiply
from sqlbayes.score.live import Live, ModelTable
from sqlbayes.score.parameters import Written
from sqlbayes.score.predict import OutputSpec, PredictOptions
from sqlbayes.score.scorer import Scorer

_ROWS, _WHOLE_ROW = f"{MACRO_PREFIX}rows", f"{MACRO_PREFIX}whole_row"
_USE_A_TABLE = "Keep the model in a table there, and name it as model_table."
_FEWER_COLUMNS = "With model_table its size follows from the columns and classes, so fit a model with fewer."


def _assumed(dialect: Dialect, name: str, *, is_number: bool) -> Column:
    """A column of a table elsewhere, under the name that its engine would have stored."""
    stored = name.upper() if dialect.capital_columns and re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII) else None
    return Column(name, Storage.FRACTION if is_number else Storage.TEXT, plain=False, alias=stored, assumed=True)


def _multipliers(costs: Costs | None) -> list[Column]:
    return list(filter(None, costs.matrix.times)) if costs and costs.matrix else []


def _per(costs: Costs | None) -> list[Column]:
    return [costs.capacity.per] if costs and costs.capacity and costs.capacity.per else []


def _with_ties(wanted: OutputSpec, columns: Sequence[Column]) -> OutputSpec:
    """The same, with a hash of these columns to break ties under any capacity."""
    if not (wanted.costs and wanted.costs.capacity):
        return wanted
    capacity = replace(wanted.costs.capacity, tie_columns=tuple(dict.fromkeys(columns)))
    return replace(wanted, costs=replace(wanted.costs, capacity=capacity))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Unseen(Relation):
    """A table elsewhere, which is taken to have any column that the user names."""

    dialect: Dialect

    def column(self, name: str, role: str = "column") -> Column:
        return super().column(name, role) if self.has(name) else _assumed(self.dialect, name, is_number=True)


@dataclass(frozen=True)
class Exporter:
    scorer: Scorer
    dialect: Dialect

    def sql(self, table: object, options: PredictOptions, model_table: object = None) -> str:
        fitted, dialect = self.scorer.fitted, self.dialect
        stored = None if model_table is None else self.model_table(model_table)
        source = self.source(table)
        costs = self._costs(options.pricing, source)
        source = replace(source, columns=tuple(dict.fromkeys([*source.columns, *_multipliers(costs), *_per(costs)])))
        wanted = options.wanted(fitted, source, costs)
        predict.refuse_clashes(wanted.keep, predict.output_names(dialect, fitted.classes, wanted))
        if not isinstance(source, _Unseen) or options.keep is not None:
            # Of a table elsewhere, the kept columns are known to exist too. They often hold its key.
            ties = [c for c in (*source.columns, *wanted.keep) if c.name.lower() != fitted.spec.target.lower()]
            _, query = self._kept_only(stored, source, _with_ties(wanted, ties))
        elif costs and costs.capacity and not (dialect.can("all_except") or dialect.can("whole_row")):
            raise Error(f"With a capacity, a query for {dialect.name} must be told the columns to give back. Set keep.")
        else:
            query = self._with_every_column(stored, self._as_read(source, costs), replace(wanted, keep=()))
        sql = dialect.render(query, pretty=True)
        dialect.warn_of_limits(sql, query, _FEWER_COLUMNS if stored else _USE_A_TABLE)
        return sql

    def _kept_only(self, table: ModelTable | None, source: Relation, wanted: OutputSpec) -> tuple[Pipeline, Query]:
        """The parameters are read from `table`, or without one are written in."""
        fitted, costs = self.scorer.fitted, wanted.costs and wanted.costs.table
        # On some engines a step hides a column of the same name.
        names = [column.name for column in (*source.columns, *wanted.keep)]
        reads = [*names, *(costs.relation.reads if costs else ()), *(table.parts if table else ())]
        pipeline = Pipeline(self.dialect, source, reads=reads)
        parameters = Live(pipeline, fitted, table) if table else Written(pipeline, fitted)
        return pipeline, predict.predict(parameters, wanted, self.scorer.name, ordered=False)

    def _with_every_column(self, table: ModelTable | None, source: Relation, wanted: OutputSpec) -> Query:
        """`source.columns` are those that the query reads. Each engine has its own way to give back the rest."""
        dialect, given, tie = self.dialect, source.named(_ROWS), []
        if wanted.costs and wanted.costs.capacity:
            target = self.scorer.fitted.spec.target
            hashed = dialect.call("hash_without", s.identifier(_ROWS), s.text(target), s.identifier(target))
            tie, wanted = [s.named(hashed, ROW_HASH.name)], _with_ties(wanted, [ROW_HASH])

        if dialect.can("all_except"):
            rows = source.derived(s.select(s.STAR, *tie, source=given)) if tie else source
            pipeline, query = self._kept_only(table, rows, wanted)
            theirs = dialect.call("all_except", [*map(s.column, pipeline.added), *[ROW_HASH.sql] * len(tie)])
        elif dialect.can("whole_row"):
            whole = s.named(dialect.call("whole_row", s.identifier(_ROWS)), _WHOLE_ROW)
            packed = s.select(*(column.sql for column in source.columns), whole, *tie, source=given)
            _, query = self._kept_only(table, source.derived(packed), wanted)
            theirs = dialect.call("unpacked", s.column(_WHOLE_ROW))
        else:  # Each distinct combination of inputs is scored once, and the table's rows look theirs up.
            exact = [s.named(dialect.call("by_code_point", c.sql), c.name) for c in source.columns]
            pipeline, query = self._kept_only(
                table, source.derived(s.select(*exact, source=given, distinct=True)), wanted
            )
            pairs = ((s.column(c.name, pipeline.last), s.column(c.name, _ROWS)) for c in source.columns)
            same = s.every(*(dialect.call("same", *pair) for pair in pairs))
            query.set("from_", exp.From(this=given))
            query.set("joins", [s.join(s.table(pipeline.last), same, left=True)])
            theirs = s.all_of(_ROWS)
        query.set("expressions", [theirs, *query.expressions])
        return query

    def source(self, table: object) -> Relation:
        """The rows that the query reads. Their columns are known only if the connected engine will run it."""
        if not isinstance(table, str) or not is_in_database(table):
            raise Error("An export takes the name of a table, or a query. It reads no file or frame.")
        return self.scorer.open(table) if self.is_home and self._exists(table) else self._unseen(table)

    @property
    def is_home(self) -> bool:
        return self.dialect is self.scorer.engine.dialect

    def model_table(self, name: object) -> ModelTable:
        if not isinstance(name, str) or is_query(name) or not is_in_database(name):
            raise Error("model_table takes the name of a table, as in model_table='ml.churn', and no file or query.")
        return ModelTable(parse_name(name, self.dialect), remedy="Export the query again.")

    def _exists(self, name: str) -> bool:
        """Whether the connected engine has this table, or can run this query as it is meant."""
        engine = self.scorer.engine
        try:
            if is_query(name):
                return self.is_home and bool(engine.columns(query_relation(engine.dialect, name).named()))
            return engine.kind_of(parse_name(name, engine.dialect)) is not None
        except Error:  # It suits only the other engine.
            return False

    def elsewhere(self, name: str) -> Relation:
        if is_query(name):
            return query_relation(self.dialect, name)
        parts = parse_name(name, self.dialect)
        return Relation(s.table(*parts), (), f"the table {quoted(name)}", frozenset(parts))

    def _unseen(self, table: str) -> Relation:
        """It has the model's columns, and the names of a table here that it may be a copy of."""
        there = self.elsewhere(table)
        features = self.scorer.fitted.spec.inputs
        is_number = {f.column: not f.transform and (f.is_number or f.origin == "number") for f in features}
        if self._exists(table):
            here = self.scorer.open(table)
            own = {here.column(name).name: number for name, number in is_number.items()}
            is_number = {c.name: own.get(c.name) or can_multiply(c) for c in here.columns}
        columns = tuple(_assumed(self.dialect, name, is_number=number) for name, number in is_number.items())
        return _Unseen(there.rows, columns, there.description, there.reads, dialect=self.dialect)

    def _as_read(self, source: Relation, costs: Costs | None) -> Relation:
        """The source with only the columns that the query reads."""
        read = [source.column(feature.column) for feature in self.scorer.fitted.spec.inputs]
        if costs and costs.table:
            read += filter(can_multiply, source.columns if costs.table.times else ())
        else:
            read += _multipliers(costs)
        return replace(source, columns=tuple(dict.fromkeys([*read, *_per(costs)])))

    def _costs(self, pricing: Pricing, source: Relation) -> Costs | None:
        name, target = pricing.costs, self.scorer.fitted.spec.target
        if not isinstance(name, str) or is_query(name) or not is_in_database(name):
            costs = self.scorer.costs(pricing, source)
            return costs and replace(costs, table=None)
        if not self._exists(name):
            return Costs(None, self._long_form(name), *pricing.rejection(), capacity=pricing.limit(source, target))
        costs = self.scorer.costs(pricing, source)
        if self.is_home or not (costs and costs.table):
            return costs
        names = [column.name for column in costs.table.relation.columns]
        return replace(costs, table=self._cost_table(self.elsewhere(name), names))

    def _long_form(self, name: str) -> CostTable:
        there = self.elsewhere(name)
        times = _assumed(self.dialect, "times", is_number=False).sql
        rows = self.dialect.call("with_column", there.named("costs"), times)
        return self._cost_table(replace(there, rows=rows), ["action", "actual", "cost", "times"])

    def _cost_table(self, relation: Relation, names: list[str]) -> CostTable:
        columns = tuple(_assumed(self.dialect, name, is_number=False) for name in names)
        return CostTable.of(replace(relation, columns=columns), self.scorer.fitted.classes)
