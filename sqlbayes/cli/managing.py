"""Commands that make, change, show and remove models."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sqlbayes.cli import connecting
from sqlbayes.cli.arguments import Address, FitOptions, Kind, ModelName, NewName, Replace, Source, Target
from sqlbayes.cli.connecting import DEFAULT_DATABASE
from sqlbayes.cli.output import Output, Printer, report_done
from sqlbayes.errors import quoted

if TYPE_CHECKING:
    import pandas as pd

    from sqlbayes import Model

_FILE = Argument(metavar="FILE", help="A Parquet file.")


def _describe(model: Model, printer: Printer) -> None:
    def rows() -> pd.DataFrame:
        import pandas as pd

        columns = {"feature": list(model.features), "type": list(model.features.values())}
        return pd.DataFrame({"name": model.name, "kind": model.kind, "target": model.target, **columns})

    facts = ("name", "kind", "target", "classes", "features", "version")
    record = {fact: getattr(model, fact) for fact in facts} | {"fitted_at": model.fitted_at.isoformat()}
    printer.summary(model, record, rows)


def fit(
    source: Source,
    *,
    target: Target,
    name: NewName,
    replace: Replace = False,
    kind: Kind = "naive_bayes",
    options: FitOptions,
    printer: Printer,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Learn to predict a column, and store the model.

    Example: sqlbayes fit customers.csv --target churned --name churn --exclude id
    """
    keywords = options.keywords()
    with connecting.for_writing(db, "Fitting") as database:
        _describe(database.fit(source, target, name=name, replace=replace, kind=kind, **keywords), printer)


def update(
    model: ModelName,
    source: Source,
    *,
    batch: Annotated[
        str | None, Option(metavar="NAME", help="Names these rows, so that a second run skips them.")
    ] = None,
    printer: Printer,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Learn from more rows, as a refit on all of them would.

    Example: sqlbayes update churn march.csv --batch march
    """
    with connecting.stored_model(db, model, "Updating", write=True) as stored:
        _describe(stored.update(source, batch=batch), printer)


def forget(model: ModelName, source: Source, *, printer: Printer, db: Address = DEFAULT_DATABASE) -> None:
    """Unlearn rows, as a refit without them would.

    Example: sqlbayes forget churn "SELECT * FROM customers WHERE id = 17"
    """
    with connecting.stored_model(db, model, "Forgetting", write=True) as stored:
        _describe(stored.forget(source), printer)


def merge(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="The names of stored models.")],
    *,
    name: NewName,
    replace: Replace = False,
    printer: Printer,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Combine models into the model of all their rows.

    Example: sqlbayes merge north south --name everywhere
    """
    with connecting.existing(db, "Merging", wanted=f"model {quoted(models[0])}", write=True) as database:
        _describe(database.merge(models, name=name, replace=replace), printer)


def models(*, output: Output, db: Address = DEFAULT_DATABASE) -> None:
    """List the stored models."""
    with connecting.for_reading(db, "Reading") as database:
        output.frame(database.models(), database._engine.files())


def describe(model: ModelName, *, printer: Printer, db: Address = DEFAULT_DATABASE) -> None:
    """Summarise a model: its classes and its features."""
    with connecting.stored_model(db, model, "Reading") as stored:
        _describe(stored, printer)


def parameters(model: ModelName, *, output: Output, db: Address = DEFAULT_DATABASE) -> None:
    """List a model's priors, probabilities, means and other parameters."""
    with connecting.stored_model(db, model, "Reading") as stored:
        output.frame(stored.parameters(), stored._engine.files())


def coefficients(model: ModelName, *, output: Output, db: Address = DEFAULT_DATABASE) -> None:
    """List a linear model's coefficients, as log odds."""
    with connecting.stored_model(db, model, "Reading") as stored:
        output.frame(stored.coefficients(), stored._engine.files())


def points(
    model: ModelName,
    *,
    base: Annotated[float, Option(metavar="POINTS", help="The points at the given odds.")] = 600,
    odds: Annotated[float, Option(metavar="NUMBER", help="The odds to 1 against the positive class.")] = 50,
    double: Annotated[float, Option(metavar="POINTS", help="The points that double the odds.")] = 20,
    output: Output,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Print a two-class scorecard as a lender does."""
    with connecting.stored_model(db, model, "Reading") as stored:
        output.frame(stored.points(base=base, odds=odds, double=double), stored._engine.files())


def save(model: ModelName, path: Annotated[str, _FILE], *, db: Address = DEFAULT_DATABASE) -> None:
    """Write a model to a file, which load reads on any engine.

    Counts are not anonymous: a level or a word in the file can be a name or a phone number.
    """
    with connecting.stored_model(db, model, "Saving") as stored:
        stored.save(path)
    report_done(f"Wrote {quoted(path)}.")


def load(
    path: Annotated[str, _FILE],
    *,
    name: NewName,
    replace: Replace = False,
    printer: Printer,
    db: Address = DEFAULT_DATABASE,
) -> None:
    """Store a model that save wrote."""
    with connecting.for_writing(db, "Loading") as database:
        _describe(database.load(path, name=name, replace=replace), printer)


def drop(model: ModelName, *, db: Address = DEFAULT_DATABASE) -> None:
    """Remove a model and its macro."""
    with connecting.existing(db, "Dropping", wanted=f"model {quoted(model)}", write=True) as database:
        database.drop(model)
    report_done(f"Dropped the model {quoted(model)}.")


def install(*, db: Address = DEFAULT_DATABASE) -> None:
    """Create bayes_fit, bayes_predict and the other SQL macros in a DuckDB database."""
    with connecting.for_writing(db, "Installing") as database:
        database.install()
    report_done("Installed bayes_fit, bayes_predict, bayes_explain and bayes_evaluate.")
