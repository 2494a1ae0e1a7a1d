"""Commands that turn event logs into rows to fit and score."""

from typing import Annotated

from typer import Argument, Option

from sqlbayes.cli.arguments import pairs
from sqlbayes.cli.connecting import Connection
from sqlbayes.cli.output import PortableOutput

_FORM = "SOURCE=TIME_COLUMN"
Events = Annotated[list[str], Option(metavar=_FORM, help="A table, view or file of events, and its time. Repeatable.")]
Key = Annotated[str, Option(metavar="COLUMN", help="The column that says whose event it is.")]


def snapshots(
    *,
    events: Events,
    key: Key,
    outcome: Annotated[str, Option(metavar="SOURCE", help=f"One of the events, or another {_FORM}.")],
    within: Annotated[str, Option(metavar="SPAN", help="How far ahead the label looks, such as '90 days'.")],
    every: Annotated[str, Option(metavar="SPAN", help="The span between two cut-offs.")],
    label: Annotated[str, Option(metavar="NAME", help="The name of the label's column.")] = "label",
    until: Annotated[
        str | None, Option(metavar="DATE", help="The last cut-off. By default, the day after the last event.")
    ] = None,
    active: Annotated[str | None, Option(metavar="SPAN", help="Keep only keys with an event this recently.")] = None,
    output: PortableOutput,
    db: Connection,
) -> None:
    """List each key at each cut-off, labelled by whether an outcome followed.

    Example: sqlbayes snapshots --events orders=ordered_on --key customer_id --outcome orders --within 90d --every 30d
    """
    sources = pairs(events, "--events", _FORM)
    result = outcome if outcome in sources or "=" not in outcome else pairs([outcome], "--outcome", _FORM)
    with (db.or_new if output.changes_database else db.or_empty)("Labelling") as database:
        output.result(
            database.snapshots(
                sources, key=key, outcome=result, within=within, every=every, label=label, until=until, active=active
            )
        )


def history(
    rows: Annotated[
        str, Argument(metavar="ROWS", help="A source with the key and a time, such as a view of snapshots.")
    ],
    *,
    key: Key,
    at: Annotated[str, Option(metavar="COLUMN", help="The rows' time. Only earlier events count.")],
    events: Events,
    windows: Annotated[
        list[str] | None,
        Option("--window", "--windows", metavar="SPAN", help="Repeatable. By default 7, 30, 90 and 365 days."),
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="TABLE.COLUMN", help="A column that changes after its event. Repeatable.")
    ] = None,
    like: Annotated[str | None, Option(metavar="MODEL", help="Give only the features that this model reads.")] = None,
    output: PortableOutput,
    db: Connection,
) -> None:
    """Give each row features of its key's earlier events.

    Example: sqlbayes history asked --key customer_id --at as_of --events orders=ordered_on --view customers_over_time
    """
    sources = pairs(events, "--events", _FORM)
    with (db.or_new if output.changes_database else db.or_empty)("Summarising") as database:
        output.result(
            database.history(rows, key=key, at=at, events=sources, windows=windows or None, exclude=exclude, like=like)
        )
