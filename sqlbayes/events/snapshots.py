"""`snapshots`: a row for each key at each cut-off, labelled by whether an outcome followed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, timezone

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, quoted, suggestion, warn
from sqlbayes.events import logs, spans
from sqlbayes.events.logs import KEY, TIME, EventQuery, Log
from sqlbayes.events.spans import DAY, Span
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql

AS_OF = "as_of"
_DIGITS = ("ones", "tens", "hundreds", "thousands", "ten_thousands")
_MAX_CUTOFFS = 10 ** len(_DIGITS)


def snapshots(
    engine: Engine,
    events: object,
    key: str,
    outcome: object,
    within: object,
    every: object,
    label: str,
    until: object,
    active: object,
) -> EventQuery:
    horizon, step = Span.read(within, "within"), Span.read(every, "every")
    recency, end = None if active is None else Span.read(active, "active"), _read_until(until)
    sources = logs.open_logs(engine, events, key, "events")
    if not isinstance(label, str) or label.lower() in ("", AS_OF, key.lower()):
        raise Error(
            f"The label cannot have the name {quoted(label)}. Set label to a name other than the key's and {AS_OF}."
        )
    *sources, result = logs.with_one_key_type([*sources, _outcome(engine, outcome, sources, key)])
    question = _Question(sources, result, horizon, step, label, end, recency)
    _check(engine, question)

    def build(dialect: Dialect, ordered: bool) -> tuple[Query, Sequence[object]]:
        there = [log.written_for(engine, dialect) for log in sources]
        return _query(
            dialect, replace(question, events=there, outcome=result.written_for(engine, dialect)), ordered
        ), ()

    return EventQuery("the snapshots", [log.relation for log in (*sources, result)], build)


@dataclass(frozen=True)
class _Question:
    events: Sequence[Log]
    outcome: Log
    within: Span
    every: Span
    label: str
    until: int | None
    active: Span | None

    @property
    def cuts_at_midnight(self) -> bool:
        return self.every.is_whole_days and (self.until or 0) % DAY == 0


def _read_until(given: object) -> int | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(given.isoformat() if isinstance(given, date) else str(given).strip())
    except ValueError:
        raise Error(f"The option until takes a date or a time, such as '2024-07-01', not {quoted(given)}.") from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
    return (moment - datetime(1970, 1, 1, tzinfo=timezone.utc)) // timedelta(microseconds=1)


def _outcome(engine: Engine, outcome: object, events: Sequence[Log], key: str) -> Log:
    if isinstance(outcome, Mapping):
        found = logs.open_logs(engine, outcome, key, "outcome")
    else:
        found = [log for log in events if log.source is outcome or str(log.source) == str(outcome)]
        found = found or [log for log in events if log.name.lower() == str(outcome).lower()]
    if not found:
        raise Error(
            f"The outcome {quoted(outcome)} is none of the events. {suggestion(outcome, (log.name for log in events))} "
            "Give another table with its time column, as in outcome={'refunds': 'refunded_on'}."
        )
    if len(found) > 1:
        raise Error("The outcome is one table. To ask about any of several, make a view of their UNION ALL.")
    return found[0]


def _check(engine: Engine, question: _Question) -> None:
    dialect, events = engine.dialect, [log.held(engine) for log in question.events]
    is_separate = all(log.relation is not question.outcome.relation for log in question.events)
    outcomes = [question.outcome.held(engine)] if is_separate else []
    if not (question.cuts_at_midnight and question.within.is_whole_days):
        for log in (*events, *outcomes):
            if log.has_only_dates:
                raise Error(
                    f"{quoted(log.time.name)} of {log.relation.description} has dates without times, so it cannot "
                    "tell what happened within a day. Give whole days for every and within, and a date for until."
                )
    times: list[int] = []
    for place, log in enumerate((*events, *outcomes)):
        logs.warn_of_unusable_events(engine, log)
        is_past = s.compare(TIME, "<", spans.end_of_today(dialect))
        ends = (s.function(end, s.case((is_past, TIME))) for end in ("MIN", "MAX"))
        future, *own = engine.aggregates(
            [s.total(s.flag(s.negation(is_past))), *ends], s.subquery(log.events(dialect), "events")
        )
        if future:
            warn(f"Left out {counted(future, 'event')} of {log.relation.description} dated after today.")
        times += [time for time in own if time is not None and place < len(events)]
    if not times:
        raise Error(f"There are no events with a key and a past time in {events[0].relation.description}. Check it.")
    if question.until is not None and question.until <= min(times):
        raise Error(f"No event is earlier than until: the first is on {_day(min(times))}. Give a later date.")
    if ((question.until or max(times) + DAY) - min(times)) // question.every.shortest >= _MAX_CUTOFFS:
        raise Error(
            f"There would be over {_MAX_CUTOFFS:,} cut-offs since the first event, on {_day(min(times))}. "
            "Set every to a longer span, or leave old events out in a view."
        )
    for outcome in outcomes:
        mismatches = [logs.key_mismatch(engine, outcome, log) for log in events]
        if all(mismatches):
            raise Error(mismatches[0])


def _day(time: int) -> date:
    return date(1970, 1, 1) + timedelta(microseconds=time)


def _query(dialect: Dialect, question: _Question, ordered: bool) -> Query:
    steps = Steps(dialect, {name for log in (*question.events, question.outcome) for name in log.relation.reads})
    _add_times(steps, "event_times", question.events, "when each key had an event, in microseconds since 1970")
    _add_times(steps, "outcome_times", [question.outcome], "when each key had the outcome")
    _add_cutoffs(steps, question)
    _add_neighbours(steps, question)

    time, ends = s.column(TIME.name, "neighbours"), s.column("ends")
    label = s.case(
        (s.equal(s.column("is_known"), s.integer(0)), s.NULL),
        (s.compare(s.column("next_outcome"), "<", ends), s.TRUE),
        otherwise=s.FALSE,
    )
    kept = [s.equal(s.column("is_event"), s.integer(0))]
    if question.active:
        kept.append(s.compare(s.column("last_event"), ">=", s.column("active_from")))
    as_of = spans.date_of(dialect, time) if question.cuts_at_midnight else dialect.call("from_epoch", time)
    key = question.events[0].key.name
    query = s.select(
        s.named(s.column(KEY.name, "neighbours"), key),
        s.named(as_of, AS_OF),
        s.named(label, question.label),
        source=steps.table("neighbours"),
        joins=[s.join(steps.table("cutoffs"), s.equal(s.column("cutoff"), time))],
        where=s.every(*kept),
        order=[s.column(AS_OF), s.column(key)] if ordered else (),
    )
    query.meta[s.COMMENT] = f"Each {key} at each cut-off, and whether a row of {question.outcome.name} followed"
    return steps.finish(query)


def _add_times(steps: Steps, name: str, sources: Sequence[Log], comment: str) -> None:
    events = s.subquery(s.union_all([log.events(steps.dialect) for log in sources]), "events")
    is_past = s.compare(TIME, "<", spans.end_of_today(steps.dialect))
    steps.add(name, s.select(KEY, TIME, source=events, where=is_past, distinct=True), comment)


def _add_cutoffs(steps: Steps, question: _Question) -> None:
    """Add `cutoffs`: each `cutoff`, when its label's span `ends`, whether that label `is_known`, and `active_from`."""
    dialect = steps.dialect
    first, last = (s.function(end, TIME) for end in ("MIN", "MAX"))
    until = (
        spans.next_midnight(dialect, last) if question.until is None else s.cast(s.integer(question.until), "BIGINT")
    )
    period = s.select(s.named(first, "first_event"), s.named(until, "until"), source=steps.table("event_times"))
    steps.add("period", period, "the first event, and the last cut-off")

    digits = s.values("digits", ["digit"], ([s.integer(digit)] for digit in range(10)))
    steps.add("digits", digits, "plain SQL has no series of numbers, so one is made of digits")
    places = [s.subquery(s.select(s.STAR, source=steps.table("digits")), name) for name in _DIGITS]
    number = s.add(*(s.multiply(s.column("digit", name), s.integer(10**power)) for power, name in enumerate(_DIGITS)))
    numbers = s.select(
        s.named(s.cast(number, "BIGINT"), "number"), source=places[0], joins=list(map(s.join, places[1:]))
    )
    steps.add("numbers", numbers, f"0 to {_MAX_CUTOFFS - 1:,}")

    until, first_event, cutoff, ends = map(s.column, ("until", "first_event", "cutoff", "ends"))
    room = s.divide(s.subtract(until, first_event), dialect.number(question.every.shortest))
    stepped = s.case(
        (s.compare(s.column("number"), "<=", room), question.every.before(dialect, until, s.column("number")))
    )
    steps.add(
        "steps_back",
        s.select(
            s.named(stepped, cutoff.name),
            until,
            first_event,
            source=steps.table("numbers"),
            joins=[s.join(steps.table("period"))],
        ),
        f"every {question.every.suffix} back from the last cut-off, as far as there are events",
    )

    ends_at, joins = question.within.after(dialect, cutoff), []
    is_known = [s.compare(ends_at, "<=", until), s.compare(ends_at, "<=", spans.end_of_today(dialect))]
    if question.until is None:
        recorded = s.named(first, "recorded_from"), s.named(spans.next_midnight(dialect, last), "recorded_until")
        comment = "outside this period, the table of outcomes may simply lack the rows"
        steps.add("outcome_period", s.select(*recorded, source=steps.table("outcome_times")), comment)
        joins.append(s.join(steps.table("outcome_period")))
        is_known[1:] = [
            s.compare(ends_at, ">", s.column("recorded_from")),
            s.compare(ends_at, "<=", s.column("recorded_until")),
        ]
    columns = [cutoff, s.named(ends_at, ends.name), s.named(s.flag(s.every(*is_known)), "is_known")]
    if question.active:
        columns.append(s.named(question.active.before(dialect, cutoff), "active_from"))
    steps.add(
        "cutoffs",
        s.select(*columns, source=steps.table("steps_back"), joins=joins, where=s.compare(cutoff, ">", first_event)),
        f"a label looks {question.within.suffix} ahead, and is known only if the data covers all of that",
    )
    steps.compute_once("cutoffs")


def _add_neighbours(steps: Steps, question: _Question) -> None:
    """Add `neighbours`: each key's cut-offs, with the `next_outcome` and, if it is needed, the `last_event`.

    They are found by sorting, since a join of each cut-off to all of its key's events is quadratic for a busy key.
    """
    lives = s.named(s.function("MIN", TIME), "earliest"), s.named(s.function("MAX", TIME), "latest")
    steps.add(
        "keys",
        s.select(KEY, *lives, source=steps.table("event_times"), group=[KEY]),
        "the first and last event of each key",
    )

    def marks(time: Sql, **flags: int) -> list[Sql]:
        return [
            KEY,
            time if time is TIME else s.named(time, TIME.name),
            *(s.named(s.integer(value), name) for name, value in flags.items()),
        ]

    applies = [s.compare(s.column("earliest"), "<", s.column("cutoff"))]
    if question.active:
        applies.append(s.compare(s.column("latest"), ">=", s.column("active_from")))
    parts: list[Query] = [
        s.select(
            *marks(s.column("cutoff"), is_event=0, is_outcome=0),
            source=steps.table("keys"),
            joins=[s.join(steps.table("cutoffs"))],
            where=s.every(*applies),
        ),
        s.select(*marks(TIME, is_event=1, is_outcome=1), source=steps.table("outcome_times")),
    ]
    if question.active:
        parts.append(s.select(*marks(TIME, is_event=1, is_outcome=0), source=steps.table("event_times")))
    steps.add("timeline", s.union_all(parts), "the cut-offs of each key, among its events")

    is_event, is_outcome = s.column("is_event"), s.column("is_outcome")
    outcome_time = s.case((s.equal(is_outcome, s.integer(1)), TIME))
    following = logs.so_far(steps.dialect, "MIN", outcome_time, [TIME, is_event], "descending")
    columns = [KEY, TIME, is_event, s.named(following, "next_outcome")]
    if question.active:
        event_time = s.case((s.compare(is_event, ">", is_outcome), TIME))
        columns.append(s.named(logs.so_far(steps.dialect, "MAX", event_time, [TIME, is_event]), "last_event"))
    comment = "an event at the very time of a cut-off belongs to its future"
    steps.add("neighbours", s.select(*columns, source=steps.table("timeline")), comment)
