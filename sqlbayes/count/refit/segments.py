"""The steps of a training query that tell the model of all rows from those of its segments."""

from collections.abc import Mapping

from sqlbayes.count.refit.cells import ALL_ROWS
from sqlbayes.model.spec import Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql

SEGMENT = s.column("segment")
OF_ALL_ROWS = s.equal(SEGMENT, ALL_ROWS)


def text(segment: Sql) -> Sql:
    """As the model's table has it in `level2`."""
    return s.case((s.compare(segment, "<>", ALL_ROWS), s.function("SUBSTR", segment, s.integer(2))))


def leave_out(plan: Steps) -> None:
    """Let `counts` have only those of all rows."""
    query = s.select(s.STAR, source=plan.table("every_count"), where=OF_ALL_ROWS)
    plan.add("counts", query, "those of all rows", plan.columns("counts"))


def bring_back(plan: Steps, spec: Spec) -> None:
    """Let `counts` have the segments again, but for those that a fit on their own rows would refuse."""
    columns = plan.columns("every_count")
    is_class = s.every(s.equal(s.column("statistic"), s.text("count")), s.is_null(s.column("feature")))
    is_possible = is_class
    if isinstance(priors := spec.options.priors, Mapping):
        is_possible = s.every(is_class, s.one_of(s.column("class"), (s.text(k) for k, p in priors.items() if p > 0)))
    sizes = (
        s.named(s.over(s.total(s.flag(condition)), partition=[SEGMENT]), name)
        for name, condition in {"class_count": is_class, "possible_count": is_possible}.items()
    )
    query = s.select(
        *map(s.column, columns),
        source=s.subquery(s.select(s.STAR, *sizes, source=plan.table("every_count")), "sized"),
        where=s.every(
            s.compare(s.column("class_count"), ">", s.integer(1)),
            s.compare(s.column("possible_count"), ">", s.integer(0)),
        ),
    )
    plan.add("counts", query, "those of all rows, and of each segment that has two classes")
    plan.compute_once("counts")


def without_singular(plan: Steps, parameters: Query) -> str:
    """Add a step of the parameters of the segments that have no `singular` among them, and return its name."""
    marks = s.over(s.total(s.flag(s.equal(s.column("statistic"), s.text("singular")))), partition=[SEGMENT])
    marked = s.select(s.STAR, s.named(marks, "singular_count"), source=s.subquery(parameters, "parameters"))
    query = s.select(
        *map(s.column, parameters.named_selects),
        source=s.subquery(marked, "marked"),
        where=s.equal(s.column("singular_count"), s.integer(0)),
    )
    plan.add("regular_parameters", query, "a segment with a singular covariance is left to the model of all rows")
    return "regular_parameters"
