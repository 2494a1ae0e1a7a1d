"""The training query, from the source to the model's table: the scans of `fit` and its estimation, as one chain."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from sqlglot import exp

from sqlbayes.count import embedded, estimation, scans
from sqlbayes.count.refit import checks, table
from sqlbayes.count.refit.inputs import Inputs
from sqlbayes.count.scans import Scan
from sqlbayes.model import histograms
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
    query = plan.finish(table.model_table(plan, fitted, heading, parameters))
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
    yield from scans.histograms(drawn, spec, histograms.BINS)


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
