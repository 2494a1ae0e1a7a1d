"""Commands that say whether to trust a model."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sqlbayes.cli import connecting
from sqlbayes.cli.arguments import Address, CostOptions, FitOptions, FoldOptions, Kind, ModelName, Source, Target
from sqlbayes.cli.connecting import DEFAULT_DATABASE, input_files
from sqlbayes.cli.output import Output, report_done
from sqlbayes.errors import quoted

if TYPE_CHECKING:
    from sqlbayes import Evaluation


class Part(str, Enum):
    METRICS = "metrics"
    CONFUSION = "confusion"
    PER_CLASS = "per_class"
    ACTIONS = "actions"
    ROC = "roc"
    LIFT = "lift"
    CALIBRATION = "calibration"
    REJECT_CURVE = "reject_curve"
    PREDICTIONS = "predictions"


Show = Annotated[Part, Option(metavar="PART", help=f"One of {', '.join(part.value for part in Part)}.")]


def _show(evaluation: Evaluation, part: Part, output: Output, inputs: list[Path]) -> None:
    import pandas as pd

    if part is Part.PREDICTIONS:
        output.result(evaluation.predictions)
    elif part is not Part.METRICS:
        output.frame(getattr(evaluation, part.value), inputs)
    elif output.out is not None:
        output.frame(pd.DataFrame([evaluation.metrics]), inputs)
    else:
        output.summary(evaluation, evaluation.metrics, lambda: pd.DataFrame([evaluation.metrics]))


def evaluate(
    model: ModelName,
    source: Source,
    *,
    show: Show = Part.METRICS,
    pricing: CostOptions,
    output: Output,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Judge a model on labelled rows.

    Example: sqlbayes evaluate churn holdout.csv --costs costs.csv
    """
    with connecting.stored_model(db, model, "Evaluating") as stored:
        evaluation = stored.evaluate(source, **pricing.keywords())
        _show(evaluation, show, output, input_files(stored._engine, source, pricing.costs))


def cross_validate(
    source: Source,
    *,
    target: Target,
    kind: Kind = "naive_bayes",
    folding: FoldOptions,
    show: Show = Part.METRICS,
    options: FitOptions,
    pricing: CostOptions,
    output: Output,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Judge a way of fitting by its out-of-fold predictions. Nothing is stored.

    Example: sqlbayes cross-validate customers.csv --target churned --kind lda --folds 10
    """
    keywords = folding.keywords() | options.keywords() | pricing.keywords()
    with connecting.for_reading(db, "Cross-validating") as database:
        evaluation = database.cross_validate(source, target, kind=kind, **keywords)
        _show(evaluation, show, output, input_files(database._engine, source, pricing.costs))


def compare(
    source: Source,
    *,
    target: Target,
    kinds: Annotated[
        list[str] | None,
        Option("--kind", "--kinds", metavar="KIND", help="A kind to try. Repeatable. By default, all."),
    ] = None,
    folding: FoldOptions,
    options: FitOptions,
    pricing: CostOptions,
    output: Output,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Cross-validate each kind of model, and list the best first.

    Example: sqlbayes compare customers.csv --target churned --costs costs.csv
    """
    keywords = folding.keywords() | options.keywords() | pricing.keywords()
    with connecting.for_reading(db, "Comparing") as database:
        ranking = database.compare(source, target, kinds=kinds or None, **keywords)
        output.frame(ranking, input_files(database._engine, source, pricing.costs))


def drift(model: ModelName, source: Source, *, output: Output, db: Address = DEFAULT_DATABASE) -> None:
    """Measure how far each feature has moved from the training rows.

    The measure is the population stability index: under 0.1 is steady, and over 0.25 is a large shift.
    """
    with connecting.stored_model(db, model, "Measuring") as stored:
        output.frame(stored.drift(source), input_files(stored._engine, source))


def report(
    model: ModelName,
    source: Source,
    *,
    out: Annotated[str, Option(metavar="FILE", help="The HTML file to write.")],
    pricing: CostOptions,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Judge a model on labelled rows, in one HTML file with charts.

    Example: sqlbayes report churn holdout.csv --costs costs.csv --out churn.html
    """
    with connecting.stored_model(db, model, "Drawing") as stored:
        stored.report(source, out, **pricing.keywords())
    report_done(f"Wrote {quoted(out)}.")
