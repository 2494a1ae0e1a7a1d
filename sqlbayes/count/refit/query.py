"""The training query, from the source to the model's table."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlbayes.count.refit import estimating, segments, table
from sqlbayes.count.refit.cells import Cells
from sqlbayes.count.refit.counting import Counting
from sqlbayes.count.refit.reading import Inputs
from sqlbayes.count.refit.sketching import sketch
from sqlbayes.model.spec import Fitted
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.relation import Relation
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query


def refit(dialect: Dialect, fitted: Fitted, source: Relation, heading: Iterable[Mapping[str, Any]]) -> Query:
    """`heading` has the rows of the table that do not depend on the data."""
    spec, plan = fitted.spec, Steps(dialect, source.reads)
    inputs, cells = Inputs(plan, fitted, source), Cells(plan, spec)
    Counting(plan, fitted, inputs, cells).count()
    plan.alias("every_count", "counts")
    if spec.by:
        segments.leave_out(plan)
    counted = ["every_count", *sketch(plan, spec, inputs, cells)]
    if spec.by:
        segments.bring_back(plan, spec)
    query = plan.finish(table.model_table(plan, fitted, heading, counted, estimating.estimate(plan, spec)))
    query.meta[s.COMMENT] = f"The table of a {spec.kind.title} model of {spec.target}, fitted afresh at each run"
    return query
