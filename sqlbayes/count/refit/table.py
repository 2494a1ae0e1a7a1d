"""The last steps of a training query: the rows of the model's table, and their seal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlglot import exp

from sqlbayes.count import embedded
from sqlbayes.count.refit.checks import OF_ALL_ROWS
from sqlbayes.model import layout
from sqlbayes.model.spec import Fitted
from sqlbayes.query import syntax as s
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql

_CLASS = s.column("class")


def _rows(plan: Steps, step: str, cells: Mapping[str, Sql], *joins: exp.Join, **clauses: Any) -> Query:
    """The table's columns, under names that hide none of the step's."""
    columns = (
        s.named(cells[name] if name in cells else s.cast(s.NULL, kind), f"row_{name}")
        for name, kind in layout.COLUMNS.items()
    )
    return s.select(*columns, source=plan.table(step), joins=joins, **clauses)


def model_table(plan: Steps, fitted: Fitted, heading: Iterable[Mapping[str, Any]], parameters: Sequence[str]) -> Query:
    """`heading` has the rows that do not depend on the data. `parameters` names steps."""
    plan.values("heading", layout.COLUMNS, list(_lines(heading)), "what was asked for")
    parts = [
        _rows(plan, "heading", {name: s.column(name) for name in layout.COLUMNS}),
        *_classes(plan, fitted),
        _figures(plan, fitted, parameters),
        _rows(plan, "census_check", {"statistic": s.text("fitted_at"), "text": plan.dialect.call("utc_now")}),
    ]
    check = "covariance_check" if plan.has("covariance_check") else "census_check"
    parts.append(_rows(plan, check, {"statistic": s.text("checksum"), "text": s.text(layout.ROWS_ONLY)}))
    named = (s.named(s.column(f"row_{name}"), name) for name in layout.COLUMNS)
    plan.add("model", s.select(*named, source=s.subquery(s.union_all(parts), "parts")), "the rows of the model’s table")
    return _sealed(plan)


def _lines(rows: Iterable[Mapping[str, Any]]) -> Iterator[list[object]]:
    for row in rows:
        levels = row.get("level")
        for level in [levels] if levels is None or isinstance(levels, str) else levels:
            cells = {**row, "level": level, "value": float(row["value"]) if "value" in row else None}
            yield [cells.get(name) for name in layout.COLUMNS]


def _classes(plan: Steps, fitted: Fitted) -> Iterator[Query]:
    """A row for each class, and the shape."""
    order = [plan.dialect.call("by_code_point", _CLASS)]
    if fitted.classes.storage.is_number:
        order.insert(0, s.cast(_CLASS, "DOUBLE"))
    position = s.cast(s.over(s.function("ROW_NUMBER"), order=order), "DOUBLE")
    yield _rows(plan, "classes", {"statistic": s.text("class"), "class": _CLASS, "value": position}, where=OF_ALL_ROWS)
    known = s.total(s.flag(s.one_of(_CLASS, map(s.text, fitted.classes.texts))))
    is_same = s.every(*(s.equal(number, s.integer(len(fitted.classes))) for number in (known, s.count())))
    shape = s.case((is_same, s.text(fitted.shape)), otherwise=s.text(layout.shape_without_classes(fitted)))
    yield _rows(plan, "classes", {"statistic": s.text("shape"), "text": shape}, where=OF_ALL_ROWS)


def _figures(plan: Steps, fitted: Fitted, parameters: Sequence[str]) -> Query:
    """The counts and parameters, with names in place of the features' numbers."""
    types = embedded.CELL_TYPES
    if fitted.spec.by and fitted.spec.kind.name == "qda":
        plan.union("every_parameter", parameters, types, "the parameters of every segment")
        plan.include("export/regular")
        parameters = ["regular_parameters"]
    plan.union(
        "figures", ["every_count", *(n for n in parameters if n != "singular")], types, "the counts and parameters"
    )
    cells = {name: s.column(name, "figures") for name in ("statistic", "level", "class", "value")}
    segment = s.column("segment", "figures")
    cells["level2"] = s.case((s.compare(segment, "<>", s.text("")), s.function("SUBSTR", segment, s.integer(2))))
    joins = []
    for name in ("feature", "feature2"):
        same = s.equal(s.column("feature", f"{name}_names"), s.column(name, "figures"))
        joins.append(s.join(s.table(plan.table("features").name, alias=f"{name}_names"), same, left=True))
        cells[name] = s.column("name", f"{name}_names")
    return _rows(plan, "figures", cells, *joins)


def _sealed(plan: Steps) -> Query:
    """The row `checksum` gets the number of the others, and their checksum if the engine can take it."""
    cells = {name: s.column(name, "model") for name in layout.COLUMNS}
    is_seal = s.equal(cells["statistic"], s.text("checksum"))
    others = s.cast(s.subtract(s.over(s.count()), s.integer(1)), "DOUBLE")
    sealed = {"value": s.case((is_seal, others), otherwise=cells["value"])}
    if plan.dialect.can("checksum"):
        digest = s.subquery(s.select(layout.checksum(plan.dialect), source=plan.table("model")))
        sealed["text"] = s.case((is_seal, digest), otherwise=cells["text"])
        plan.compute_once("model")
    return s.select(*map(s.named, (cells | sealed).values(), cells), source=plan.table("model"))
