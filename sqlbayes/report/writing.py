"""Evaluates a model on labelled rows and writes the report as one self-contained HTML file."""

import os
from dataclasses import replace

from sqlbayes.errors import held_warnings, require, warn
from sqlbayes.io import outputs
from sqlbayes.io.sources import files_read, repeatable
from sqlbayes.judge import drift, groups, judging
from sqlbayes.judge.judging import JudgeOptions
from sqlbayes.report.data import ReportData
from sqlbayes.score import base_rates
from sqlbayes.score.decide.costs import Pricing
from sqlbayes.score.scorer import Scorer


def write(
    scorer: Scorer,
    source: object,
    path: str | os.PathLike[str],
    pricing: Pricing,
    by: str | None,
    priors: object,
) -> None:
    for package in ("matplotlib", "jinja2"):
        require(package, "report", "A report")
    from sqlbayes.report import page

    engine, fitted, relation = scorer.engine, scorer.fitted, scorer.open(source)
    costs = scorer.costs(pricing, relation)
    rates = base_rates.checked(priors, fitted)
    read = [relation, *([costs.relation] if costs and costs.relation else [])]
    inputs = [*files_read(engine, read, fitted.spec), *(costs.paths if costs else ())]
    with outputs.replacing(path, inputs) as partial:
        relation = repeatable(engine, relation)
        column = groups.column(relation, by)
        # Warnings are both raised and printed on the page, whose reader is seldom the caller.
        with held_warnings() as held:
            options = JudgeOptions(column, rates=rates, entity=judging.entity_column(fitted, relation))
            judgement = judging.evaluate(scorer, relation, costs, options)
            group = column and replace(column, name="group", alias=column.alias or column.name)
            psi = drift.drift(engine, fitted, relation, group, None) if group else None
        messages = list(dict.fromkeys(held))
        for message in messages:
            warn(message)
        data = ReportData(
            engine,
            fitted,
            scorer.name,
            judging.labelled(scorer, relation),
            costs,
            judgement,
            messages,
            column,
            psi,
            rates,
        )
        partial.write_text(page.render(data), encoding="utf-8")
