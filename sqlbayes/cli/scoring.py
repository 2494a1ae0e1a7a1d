"""Commands that apply a model to rows: here, or as SQL that runs where sqlbayes is not."""

from typing import Annotated

from typer import Argument, Option

from sqlbayes.cli import terminal
from sqlbayes.cli.arguments import ColumnOptions, DecisionOptions, Dialect, ModelName, Source
from sqlbayes.cli.connecting import Connection
from sqlbayes.cli.output import ResultOutput, write_query

QueryFile = Annotated[str | None, Option(metavar="FILE", help="Write the query to this file instead.")]


def predict(
    model: ModelName,
    source: Source,
    *,
    pricing: DecisionOptions,
    shape: ColumnOptions,
    output: ResultOutput,
    db: Connection,
) -> None:
    """Score each row, and with costs choose its action.

    Example: sqlbayes predict churn prospects.csv --costs costs.csv --out whom_to_call.csv
    """
    with db.model(model, "Scoring", write=output.changes_database) as stored:
        output.result(stored.predict(source.rows, **pricing.keywords(), **shape.keywords()))


def explain(
    model: ModelName,
    source: Source,
    *,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Add this column of the source. Repeatable.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="NUMBER", help="Keep this many of a row's strongest terms, and sum the rest.")
    ] = None,
    for_class: Annotated[str | None, Option(metavar="CLASS", help="The class that evidence is for.")] = None,
    against_class: Annotated[str | None, Option(metavar="CLASS", help="The class that it is against.")] = None,
    output: ResultOutput,
    db: Connection,
) -> None:
    """Split each row's log odds into the evidence of its columns and words.

    Example: sqlbayes explain churn prospects.csv --keep id --top 3
    """
    with db.model(model, "Explaining", write=output.changes_database) as stored:
        output.result(
            stored.explain(source.rows, keep=keep or None, top=top, for_class=for_class, against_class=against_class)
        )


def export(
    model: ModelName,
    table: Annotated[str, Argument(metavar="TABLE", help="The table that the query will score.")],
    *,
    dialect: Dialect,
    model_table: Annotated[
        str | None, Option(metavar="TABLE", help="Read the parameters from this table there, and so follow a refit.")
    ] = None,
    out: QueryFile = None,
    pricing: DecisionOptions,
    shape: ColumnOptions,
    db: Connection,
) -> None:
    """Print one SELECT that scores rows, for another database.

    Example: sqlbayes export churn prospects --dialect postgres --out churn.sql
    """
    keywords = pricing.keywords() | shape.keywords()
    with db.model(model, "Exporting") as stored:
        query = stored.export(table, dialect=dialect, model_table=model_table, **keywords)
    write_query(query, out)


def export_fit(
    model: ModelName,
    table: Annotated[str, Argument(metavar="TABLE", help="The labelled table that the query will learn from.")],
    *,
    dialect: Dialect,
    out: QueryFile = None,
    db: Connection,
) -> None:
    """Print one SELECT that fits the model afresh, for another database.

    Example: sqlbayes export-fit churn customers --dialect postgres --out train.sql
    """
    with db.model(model, "Exporting") as stored:
        query = stored.export_fit(table, dialect=dialect)
    write_query(query, out)


def export_dbt(
    model: ModelName,
    folder: Annotated[str, Argument(metavar="FOLDER", help="Where the files go, among a dbt project's models.")],
    *,
    dialect: Dialect,
    train: Annotated[str, Option(metavar="NAME", help="The dbt model or seed with the labelled rows.")],
    score: Annotated[str, Option(metavar="NAME", help="The one with the rows to score.")],
    costs: Annotated[str | None, Option(metavar="NAME", help="The one with the cost table.")] = None,
    db: Connection,
) -> None:
    """Write dbt models that retrain the model, judge it, and score with the last one that passed.

    Example: sqlbayes export-dbt churn models/churn --dialect postgres --train customers --score prospects
    """
    with db.model(model, "Exporting") as stored:
        files = stored.export_dbt(folder, dialect=dialect, train=train, score=score, costs=costs)
    terminal.tell(f"'{folder}' has {', '.join(path.name for path in files)}.")
