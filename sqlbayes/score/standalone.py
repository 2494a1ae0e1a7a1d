"""The scoring query for a table that cannot be seen from here, with all the columns that it may have."""

from dataclasses import replace

from sqlbayes.model.spec import Fitted
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import MACRO_PREFIX, Pipeline
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score import predict
from sqlbayes.score.families.parameters import Written
from sqlbayes.score.families.stored import Live, ModelTable
from sqlbayes.score.predict import Wanted

_WHOLE = f"{MACRO_PREFIX}whole_row"


def kept_only(
    dialect: Dialect, fitted: Fitted, table: ModelTable | None, source: Relation, wanted: Wanted
) -> tuple[Pipeline, Query]:
    """The parameters are read from `table`, or without one are written in."""
    costs = wanted.costs and wanted.costs.table
    # On some engines a step hides a column of the same name.
    names = [column.name for column in (*source.columns, *wanted.keep)]
    pipeline = Pipeline(
        dialect, source, reads=[*names, *(costs.relation.reads if costs else ()), *(table.parts if table else ())]
    )
    parameters = Live(pipeline, fitted, table) if table else Written(pipeline, fitted)
    return pipeline, predict.predict(parameters, wanted, ordered=False)


def with_every_column(
    dialect: Dialect, fitted: Fitted, table: ModelTable | None, source: Relation, wanted: Wanted
) -> Query:
    """`source.columns` are those that the query reads. Each engine has its own way to give back the rest."""
    wanted, given = replace(wanted, keep=()), source.named("given")
    if dialect.can("all_except"):
        pipeline, query = kept_only(dialect, fitted, table, source, wanted)
        return _after(dialect.call("all_except", [s.column(name) for name in pipeline.added]), query)

    if dialect.can("whole_row"):
        whole = s.named(dialect.call("whole_row", s.identifier("given")), _WHOLE)
        packed = s.select(*(column.sql for column in source.columns), whole, source=given)
        _, query = kept_only(dialect, fitted, table, source.derived(packed), wanted)
        return _after(dialect.call("unpacked", s.column(_WHOLE)), query)

    # Each distinct combination of inputs is scored once, and the table's rows look theirs up.
    exact = [s.named(dialect.call("by_code_point", c.sql), c.name) for c in source.columns]
    distinct = s.select(*exact, source=given, distinct=True)
    pipeline, query = kept_only(dialect, fitted, table, source.derived(distinct), wanted)
    same = (
        dialect.call("same", s.column(column.name, pipeline.last), s.column(column.name, "given"))
        for column in source.columns
    )
    query.from_(given, copy=False)  # type: ignore[union-attr]
    query.set("joins", [s.join(s.table(pipeline.last), s.every(*same), left=True)])
    return _after(s.all_of("given"), query)


def _after(columns: Sql, query: Query) -> Query:
    query.set("expressions", [columns, *query.expressions])
    return query
