"""Evaluates a model on labelled rows and writes the report as one self-contained HTML file."""

import os

from sqlbayes.errors import held_warnings, require, warn
from sqlbayes.io import outputs
from sqlbayes.io.sampling import repeatable
from sqlbayes.judge import drift, groups
from sqlbayes.report.data import ReportData
from sqlbayes.score.decide.pricing import Pricing
from sqlbayes.score.scorer import Scorer


def write(
    scorer: Scorer,
    name: str | None,
    source: object,
    path: str | os.PathLike[str],
    pricing: Pricing,
    by: str | None = None,
) -> None:
    for package in ("matplotlib", "jinja2"):
        require(package, "report", "A report")
    from sqlbayes.report import page

    engine, fitted, relation = scorer.engine, scorer.fitted, scorer.open(source)
    costs = scorer.costs(pricing, relation)
    inputs = [*engine.files(), *relation.paths, *(costs.paths if costs else ())]
    with outputs.replacing(path, inputs) as partial:
        relation = repeatable(engine, relation)
        column = groups.column(relation, by)
        # Warnings are both raised and printed on the page, whose reader is seldom the caller.
        with held_warnings() as held:
            judgement = scorer.judge(relation, costs, column)
            psi = drift.indexes(engine, fitted, relation, column) if column else None
        messages = list(dict.fromkeys(held))
        for message in messages:
            warn(message)
        data = ReportData(engine, fitted, name, scorer.labelled(relation), costs, judgement, messages, column, psi)
        partial.write_text(page.render(data), encoding="utf-8")
