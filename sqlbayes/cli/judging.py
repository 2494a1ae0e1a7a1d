"""Commands that say whether to trust a model."""

from __future__ import annotations

from enum import Enum
from typing import Annotated, Any

from typer import Option

import sqlbayes
from sqlbayes.cli import terminal
from sqlbayes.cli.arguments import CostOptions, DecisionOptions, FoldOptions, ModelName, Source, Target
from sqlbayes.cli.connecting import Connection
from sqlbayes.cli.output import Output


class Part(str, Enum):
    METRICS = "metrics"
    INTERVALS = "intervals"
    CONFUSION = "confusion"
    PER_CLASS = "per_class"
    ACTIONS = "actions"
    ROC = "roc"
    LIFT = "lift"
    CALIBRATION = "calibration"
    REJECT_CURVE = "reject_curve"
    PREDICTIONS = "predictions"
    GROUPS = "groups"
    CUTOFFS = "cutoffs"


_PARTS = f"One of {', '.join(part.value for part in Part)}."
Show = Annotated[Part, Option(metavar="PART", help=_PARTS)]
By = Annotated[str | None, Option(metavar="COLUMN", help="Also judge the rows of each value of it, such as a month.")]


def _show(evaluation: sqlbayes.Evaluation, part: Part, output: Output) -> None:
    if part is Part.METRICS:
        output.summary(evaluation, evaluation.metrics, [evaluation.metrics])
    elif part is Part.PREDICTIONS:
        output.result(evaluation.predictions)
    else:
        output.frame(getattr(evaluation, part.value))


def evaluate(
    model: ModelName,
    source: Source,
    *,
    by: By = None,
    top: Annotated[
        int | None, Option(metavar="NUMBER", help="Add how often the class is among this many most probable ones.")
    ] = None,
    show: Annotated[
        Part | None, Option(metavar="PART", help=f"{_PARTS} By default metrics, or with --by groups.")
    ] = None,
    pricing: DecisionOptions,
    output: Output,
    db: Connection,
) -> None:
    """Judge a model on labelled rows.

    Example: sqlbayes evaluate churn holdout.csv --costs costs.csv
    """
    with db.model(model, "Evaluating") as stored:
        evaluation = stored.evaluate(source.rows, by=by, top=top, **pricing.keywords())
        _show(evaluation, show or (Part.METRICS if by is None else Part.GROUPS), output)


def cross_validate(
    source: Source,
    *,
    target: Target,
    folding: FoldOptions,
    show: Show = Part.METRICS,
    pricing: CostOptions,
    output: Output,
    db: Connection,
    **fit_options: Any,
) -> None:
    """Judge a way of fitting by its out-of-fold predictions. Nothing is stored.

    Example: sqlbayes cross-validate customers.csv --target churned --kind lda --folds 10
    """
    keywords = folding.keywords() | pricing.keywords() | fit_options
    with db.or_empty("Cross-validating") as database:
        evaluation = database.cross_validate(source.rows, target, **keywords)
        _show(evaluation, show, output)


def compare(
    source: Source,
    *,
    target: Target,
    kinds: Annotated[
        list[str] | None,
        Option("--kind", "--kinds", metavar="KIND", help="A kind to try. Repeatable. By default, all."),
    ] = None,
    models: Annotated[
        list[str] | None,
        Option("--model", "--models", metavar="MODEL", help="Judge this stored model instead. Repeatable."),
    ] = None,
    folding: FoldOptions,
    pricing: CostOptions,
    output: Output,
    db: Connection,
    **fit_options: Any,
) -> None:
    """Cross-validate each kind of model, or judge stored models, and list the best first.

    Example: sqlbayes compare customers.csv --target churned --costs costs.csv
    """
    keywords = folding.keywords() | pricing.keywords() | fit_options
    with db.or_empty("Comparing") as database:
        ranking = database.compare(source.rows, target, kinds=kinds or None, models=models or None, **keywords)
        output.frame(ranking)


def drift(
    model: ModelName,
    source: Source,
    *,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Measure the rows of each value of it apart.")] = None,
    against: Annotated[
        str | None, Option(metavar="SOURCE", help="Compare with these rows instead, and add the drift of the score.")
    ] = None,
    output: Output,
    db: Connection,
) -> None:
    """Measure how far each feature has moved from the training rows.

    The measure is the population stability index: under 0.1 is steady, and over 0.25 is a large shift.
    """
    with db.model(model, "Measuring") as stored:
        output.frame(stored.drift(source.rows, by=by, against=against))


def report(
    model: ModelName,
    source: Source,
    *,
    out: Annotated[str, Option(metavar="FILE", help="The HTML file to write.")],
    by: By = None,
    pricing: DecisionOptions,
    db: Connection,
) -> None:
    """Judge a model on labelled rows, in one HTML file with charts.

    Example: sqlbayes report churn holdout.csv --costs costs.csv --out churn.html
    """
    with db.model(model, "Drawing") as stored:
        stored.report(source.rows, out, by=by, **pricing.keywords())
    terminal.tell(f"Wrote '{out}'.")
