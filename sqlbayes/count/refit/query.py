"""The training query, from the source to the model's table: the scans of `fit` and its estimation, as one chain."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlglot import exp

from sqlbayes.count import embedded, estimation, scans
from sqlbayes.count.refit import checks
from sqlbayes.count.refit.checks import OF_ALL_ROWS
from sqlbayes.count.refit.inputs import Inputs
from sqlbayes.count.scans import Scan
from sqlbayes.model import layout, statistics
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.profile import POSITION, VALUE
from sqlbayes.query.relation import Relation
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.families.base import Measures

_MAX_LEVEL_SCANS = 6
_CLASSLESS = ("unlabelled", "histogram")
_HISTOGRAM_SAMPLE = 10_000
_CELL_TYPES = {"part": "VARCHAR", "segment_name": "VARCHAR", "in_whole": "BIGINT"} | {
    name: kind for name, kind in embedded.CELL_TYPES.items() if name != "segment"
}

_CLASS = s.column("class")


def keeps_blocks(dialect: Dialect, spec: Spec) -> bool:
    """Whether a blend's blocks stay as fitted. An engine that copies a step into each reader plans them for minutes."""
    return bool(spec.standardised) and not dialect.hints_materialized


def refit(dialect: Dialect, fitted: Fitted, source: Relation, heading: Iterable[Mapping[str, Any]]) -> Query:
    """`heading` has the rows of the table that do not depend on the data."""
    spec, plan = fitted.spec, Steps(dialect, source.reads)
    inputs = Inputs(plan, fitted, source)
    measures = inputs.measures(spec)
    census = scans.census(replace(inputs.rows, is_checked=True), [fault for _, fault in inputs.faults])
    plan.add("census", census, "each label’s rows, and an example of each fault")
    plan.compute_once("census")
    checks.check_census(plan, fitted, inputs.faults)
    _add_cells(plan, spec, _scans(plan, fitted, inputs.rows, measures))
    plan.include("count/counts", once=["summed_cells", "every_count"])
    embedded.add_features(plan, spec)
    invert = None if keeps_blocks(dialect, spec) else partial(_invert, plan, spec)
    parameters = estimation.add_estimation(plan, spec, fitted.parameters, invert)
    if spec.block:
        checks.check_covariances(plan)
    query = plan.finish(model_table(plan, fitted, heading, parameters))
    query.meta[s.COMMENT] = f"The table of a {spec.kind.title} model of {spec.target}, fitted afresh at each run"
    return query


def _scans(plan: Steps, fitted: Fitted, rows: Labelled, measures: Measures) -> Iterator[Scan]:
    spec = fitted.spec
    yield from scans.totals(rows, measures.totals)
    yield from scans.moments(rows, spec.distributed("gaussian"), together=bool(spec.block), centred=True)
    # Columns share a scan if their combinations were few when the model was fitted.
    sizes = [len(fitted.counts.grid(own.key).levels) for own in measures.levels]
    groups = len(fitted.classes) * (1 + len(fitted.counts.segments))
    for pack in scans.packs(sizes, groups, min(_MAX_LEVEL_SCANS, plan.dialect.max_scans)):
        yield scans.packed_levels(rows, [measures.levels[place] for place in pack])
    for words in measures.words:
        yield from scans.words(rows, spec, words)
    # Unless the draw reads the row, a planner may make it only once.
    draw = s.case((rows.has_label, plan.dialect.call("random")))
    size = s.subquery(s.select(s.function("MAX", s.column("used_rows")), source=plan.table("census_check")))
    drawn = rows.where(s.compare(s.multiply(draw, size), "<", s.integer(_HISTOGRAM_SAMPLE)))
    yield from scans.histograms(drawn, spec, statistics.HISTOGRAM_BINS)


def _add_cells(plan: Steps, spec: Spec, found: Iterable[Scan]) -> None:
    """Add each scan as a step, and then `cells`, which has a row for each number that they found."""
    class_, place = s.column("class"), s.column("place")
    counted = {"statistic": s.case((s.is_null(class_), s.text("unlabelled")), otherwise=s.text("count"))}
    if spec.by:
        counted["segment_name"] = s.case((s.not_null(class_), s.column("segment")))
    parts = [_cells(plan, "census", counted | {"value": s.column("all_weight")}, s.join(plan.table("census_check")))]
    for scan in found:
        plan.add(scan.name, scan.query, scan.comment)
        lines = [
            (i, key.statistic, *(None if name is None else spec.numbering[name] for name in key[1:]))
            for i, key in enumerate(scan.keys)
        ]
        types = {"place": "BIGINT", "statistic": "VARCHAR", "feature": "BIGINT", "feature2": "BIGINT"}
        plan.values("keys", types, lines, "what each of those figures is")
        own = {name: s.column(name) for name in types} | {"in_whole": s.integer(scan.in_whole)}
        if scan.has_levels:
            own |= {"level": VALUE, "value": s.column("rows")}
        else:
            own["value"] = s.pick(place, (s.column(scans.figure(i)) for i in range(len(scan.keys))))
        match = s.every(s.equal(place, POSITION), s.not_null(VALUE)) if scan.has_levels else None
        parts.append(_cells(plan, scan.name, own, s.join(plan.table("keys"), match)))
    named = (s.named(s.column(f"cell_{name}"), name) for name in _CELL_TYPES)
    is_known = s.either(
        s.not_null(s.column("cell_class")), s.one_of(s.column("cell_statistic"), map(s.text, _CLASSLESS))
    )
    query = s.select(*named, source=s.subquery(s.union_all(parts), "scanned"), where=is_known)
    plan.add("cells", query, "all that the scans found, a row per number")


def _cells(plan: Steps, step: str, own: Mapping[str, Sql], join: exp.Join) -> Query:
    """No alias repeats the name of a column that it is computed from, as ClickHouse would read the alias instead."""
    heading = {"class": "class", "segment_name": "segment"}
    cells = {name: s.column(column) for name, column in heading.items() if column in plan.columns(step)}
    cells = {"part": s.text(""), "in_whole": s.integer(1), **cells, **own}
    typed = {name: cells[name] if name in cells else s.cast(s.NULL, kind) for name, kind in _CELL_TYPES.items()}
    typed |= {name: plan.dialect.call("by_code_point", typed[name]) for name in ("level", *heading)}
    return s.select(
        *(s.named(cell, f"cell_{name}") for name, cell in typed.items()), source=plan.table(step), joins=[join]
    )


def _invert(plan: Steps, spec: Spec, matrices: str) -> None:
    """Add `pivots` and `inverses`, by a sweep for each column."""
    plan.alias("matrices", matrices)
    plan.include("export/unswept")
    plan.alias("matrix", "unswept")
    features = spec.block or spec.standardised
    for feature in features:
        plan.include("export/sweep", once=["swept"] * (feature is features[-1]), pivot=spec.numbering[feature.name])
        plan.alias("matrix", "swept")
    plan.include("export/inverses")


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
