"""`history`: each row, with features of its key's events before its time.

A join of each row to all its earlier events would be quadratic for a busy key. So each log gets running totals, and a
window's sum is the total at its end less the total at its start.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, listed, quoted, suggestion, warn
from sqlbayes.events import logs
from sqlbayes.events.features import LARGE, Attribute, Feature, name_of, named_features, usual_features
from sqlbayes.events.logs import KEY, TIME, EventQuery, Log
from sqlbayes.events.spans import DAY, Span
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Query, Sql

WINDOWS = (7, 30, 90, 365)
_AT = s.column("at")
_PAST = "past"
# Doubles add whole numbers exactly. So amounts are added as millionths, and a difference of totals has no noise.
_MILLION = 1e6


def history(
    engine: Engine,
    rows: object,
    key: str,
    at: str,
    events: object,
    windows: object,
    exclude: object,
    wanted: Sequence[str] | None,
) -> EventQuery:
    """`wanted` are the names of the only features to give, perhaps among other names."""
    spans = list(
        dict.fromkeys(Span.read(window, "windows") for window in _listed(WINDOWS if windows is None else windows))
    )
    asked, *sources = logs.with_one_key_type(
        [Log.open(engine, rows, key, at), *logs.open_logs(engine, events, key, "events")]
    )
    if repeated := _repeats(log.name for log in sources):
        raise Error(f"Two tables of events have the name {listed(repeated)}. Give one another name with a view.")
    if wanted is not None:
        wanted = [name for name in wanted if not asked.relation.has(name)]

    features: list[list[Feature]] = []
    for log, columns in zip(sources, _usable_columns(sources, exclude), strict=True):
        log = log.held(engine)
        logs.warn_of_unusable_events(engine, log)
        if mismatch := logs.key_mismatch(engine, asked, log):
            if wanted is None:
                raise Error(mismatch)
            warn(mismatch)  # The rows to score may all be newcomers.
        features.append(
            usual_features(engine, log, columns, spans)
            if wanted is None
            else named_features(engine, log, columns, wanted)
        )
    _check_names(asked, sources, [feature.name for own in features for feature in own], wanted)
    _check_width(engine.dialect, asked, features)

    def build(dialect: Dialect, is_run: bool) -> tuple[Query, Sequence[object]]:
        _check_width(dialect, asked, features)
        # The query reads the rows twice. An engine that computes them twice might get other rows the second time.
        rows = asked.held(engine) if is_run and not dialect.hints_materialized else asked.written_for(engine, dialect)
        used = [(log.written_for(engine, dialect), own) for log, own in zip(sources, features, strict=True) if own]
        return _query(dialect, rows, used, is_run and asked.relation.ordered), rows.relation.leases

    return EventQuery("the history", [log.relation for log in (asked, *sources)], build, asked.relation)


def _listed(given: object) -> list[object]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _repeats(names: Iterable[str]) -> list[str]:
    return [name for name, uses in Counter(map(str.lower, names)).items() if uses > 1]


def _usable_columns(sources: Sequence[Log], exclude: object) -> list[list[Column]]:
    """Each log's columns, but for its key, its time and those excluded: as `orders.status`, or as `status` in all."""

    def spellings(log: Log, column: Column) -> set[str]:
        return {f"{table}{column.name}".lower() for table in ("", f"{log.name}.", f"{log.source}.")}

    excluded = {str(name).lower(): name for name in _listed(() if exclude is None else exclude)}
    columns = [(log, column) for log in sources for column in log.relation.columns]
    for unknown in excluded.keys() - {name for pair in columns for name in spellings(*pair)}:
        hint = suggestion(unknown, (f"{log.name}.{column.name}" for log, column in columns))
        raise Error(f"The option exclude names {quoted(excluded[unknown])}, which is no column of the events. {hint}")
    return [
        [c for c in log.relation.columns if c not in (log.key, log.time) and spellings(log, c).isdisjoint(excluded)]
        for log in sources
    ]


def _check_names(asked: Log, sources: Sequence[Log], names: Sequence[str], wanted: Sequence[str] | None) -> None:
    if clashes := [name for name in names if asked.relation.has(name)]:
        raise Error(
            f"{listed(clashes, 3)} of {asked.relation.description} would clash with a feature of that name. "
            "Rename it, or leave it out in a query."
        )
    if repeated := _repeats(names):
        raise Error(f"Two features would have the name {listed(repeated, 3)}. Rename one's column, or set exclude.")
    prefixes = tuple(f"{log.name}_" for log in sources) if names else ""
    if lacking := [name for name in wanted or () if name.startswith(prefixes) and name not in names]:
        raise Error(
            f"The model reads {listed(lacking, 3)}, which these events cannot give. Give the same events as for its "
            "training rows, under the same names, and exclude no more columns."
        )


def _check_width(dialect: Dialect, asked: Log, features: Sequence[Sequence[Feature]]) -> None:
    if (width := len(asked.relation.columns) + sum(map(len, features))) > dialect.max_columns:
        raise Error(
            f"The history would have {width:,} columns, and {dialect.name} can take {dialect.max_columns:,}. "
            "Give fewer windows, or leave columns of the events out with exclude."
        )


def _query(dialect: Dialect, asked: Log, sources: Sequence[tuple[Log, Sequence[Feature]]], ordered: bool) -> Query:
    relation = asked.relation
    steps = Steps(dialect, [*relation.reads, *(name for log, _ in sources for name in log.relation.reads)])
    key, at, place = map(relation.fresh_name, ("_key", "_at", "_place"))
    added = [s.named(asked.read_key(dialect), key), s.named(asked.read_time(dialect), at)]
    added += [s.named(dialect.call("row_number"), place)] if ordered else []
    own = [column.sql for column in relation.columns]
    rows = steps.add(
        "asked", s.select(*own, *added, source=asked.table()), "the rows, with their times in microseconds since 1970"
    )
    if dialect.hints_materialized:
        steps.compute_once("asked")
    moments = s.select(
        s.named(s.column(key, rows), KEY.name),
        s.named(s.column(at, rows), _AT.name),
        source=s.table(rows),
        where=s.every(s.not_null(s.column(key, rows)), s.not_null(s.column(at, rows))),
        distinct=True,
    )
    steps.add("moments", moments, "each key and time that the rows ask about")

    columns, joins = [s.named(s.column(column.name, rows), column.name) for column in relation.columns], []
    for log, features in sources:
        step = _Aggregates(steps, log, features, asked.has_only_dates).add()
        matches = (
            s.equal(s.column(theirs.name, step), s.column(ours, rows)) for theirs, ours in ((KEY, key), (_AT, at))
        )
        joins.append(s.join(s.table(step), s.every(*matches), left=True))
        for feature in features:
            value = s.column(feature.name, step)
            columns.append(s.named(s.or_zero(value) if feature.statistic in ("count", "sum") else value, feature.name))
    query = s.select(*columns, source=s.table(rows), joins=joins, order=[s.column(place, rows)] if ordered else ())
    query.meta[s.COMMENT] = f"Each row, with features of the events of its {asked.key.name} before {asked.time.name}"
    return steps.finish(query)


class _Aggregates:
    """The steps that give one log's features at each moment."""

    def __init__(self, steps: Steps, log: Log, features: Sequence[Feature], asks_at_midnight: bool) -> None:
        self._steps, self._dialect, self._log, self._features = steps, steps.dialect, log, features
        self._asks_at_midnight = asks_at_midnight
        self._windows = {f.window.suffix: f.window for f in features if f.window}
        # By a column's name: what it is for one event; for all of a key's events at one time; and up to that time.
        self._per_event: dict[str, Sql] = {}
        self._per_time: dict[str, Sql] = {}
        self._running: dict[str, Sql] = {}

    def add(self) -> str:
        """Add the steps, and give the name of the last."""
        values = [s.named(self._value(feature), feature.name) for feature in self._features]
        events = self._add(
            "events", self._log.events(self._dialect, *_named(self._per_event)), "what is read of each event"
        )
        by_time = s.select(KEY, TIME, *_named(self._per_time), source=events, group=[KEY, TIME])
        by_time_step = self._add("by_time", by_time, "events of one time count together, so their order never matters")
        running = s.select(KEY, TIME, *_named(self._running), source=by_time_step)
        totals = self._add(
            "totals", running, "running totals, in which amounts are millionths so that they add exactly"
        )

        edges = self._edges(by_time_step)
        key, joins = s.column(KEY.name, edges.name), []
        for edge in (_PAST, *self._windows):
            alias = _alias(edge)
            same_time = s.equal(s.column(TIME.name, alias), s.column(f"{alias}_ends", edges.name))
            joins.append(
                s.join(
                    s.table(totals.name, alias=alias),
                    s.every(s.equal(s.column(KEY.name, alias), key), same_time),
                    left=True,
                )
            )
        features = s.select(s.named(key, KEY.name), _AT, *values, source=edges, joins=joins)
        return self._add("features", features, "a window is all the past, less what came before the window").name

    def _add(self, name: str, query: Query, comment: str) -> Sql:
        return s.table(self._steps.add(name_of(self._log.name, name), query, comment))

    def _edges(self, events: Sql) -> Sql:
        """Add a row per moment, with the time of the last event before it, and before each window."""
        dialect, is_event, edge = self._dialect, s.column("is_event"), s.column("edge")
        known = _AT
        if self._log.has_only_dates and not self._asks_at_midnight:  # A date counts once its whole day has passed.
            known = s.subtract(_AT, s.integer(DAY - 1))
        starts = {_PAST: known}
        for suffix, window in self._windows.items():
            start = window.before(dialect, _AT)
            starts[suffix] = start if known is _AT or window.shortest >= DAY else dialect.least(start, known)

        def marks(time: Sql, at: Sql, name: str, source: Sql) -> Query:
            columns = {TIME.name: time, is_event.name: s.integer(not name), _AT.name: at, edge.name: s.text(name)}
            return s.select(KEY, *_named(columns), source=source)

        parts = [marks(start, _AT, name, self._steps.table("moments")) for name, start in starts.items()]
        timeline = s.union_all([*parts, marks(TIME, TIME, "", events)])
        marked = self._add("timeline", timeline, "each moment and the start of each of its windows, among the events")
        previous = logs.so_far(self._dialect, "MAX", s.case((s.equal(is_event, s.integer(1)), TIME)), [TIME, is_event])
        found = s.select(KEY, _AT, edge, is_event, s.named(previous, "last_event"), source=marked)
        preceding = self._add("preceding", found, "the last event before each. One at the very same time is not before")
        ends = {
            f"{_alias(name)}_ends": s.function("MAX", s.case((s.equal(edge, s.text(name)), s.column("last_event"))))
            for name in starts
        }
        edges = s.select(
            KEY, _AT, *_named(ends), source=preceding, where=s.equal(is_event, s.integer(0)), group=[KEY, _AT]
        )
        return self._add("edges", edges, "the same, in one row per moment")

    def _value(self, feature: Feature) -> Sql:
        """The feature, from the joined totals. It notes the columns that those need."""
        statistic, window = feature.statistic, feature.window
        if feature.attribute is None:
            return self._of_times(feature)
        value = self._read(feature.attribute)
        if statistic == "share":
            is_level = s.one_of(value, map(s.text, feature.levels)) if feature.levels else s.FALSE
            uses = self._total(name_of(feature.stem, "uses"), s.total(s.flag(is_level)), window)
            return _ratio(uses, self._total("events", s.count(), window))
        if statistic in ("sum", "mean"):
            total = self._sum(feature.stem, value, feature.attribute, window)
            return (
                total
                if statistic == "sum"
                else _ratio(total, self._total(name_of(feature.stem, "values"), s.count(value), window))
            )
        # Of several events at the last time, the greatest value is taken, so ties give the same answer on every run.
        aggregate, name = "MIN" if statistic == "min" else "MAX", feature.name
        self._per_time[name] = s.function(
            aggregate, value if feature.attribute.is_number else self._dialect.call("by_code_point", value)
        )
        self._running[name] = (
            s.column(name) if statistic == "last" else logs.so_far(self._dialect, aggregate, s.column(name), [TIME])
        )
        return s.column(name, _PAST)

    def _of_times(self, feature: Feature) -> Sql:
        if feature.statistic == "count":
            return s.cast(self._total("events", s.count(), feature.window), "BIGINT")
        day, first, last = self._dialect.number(DAY), s.column("first_time", _PAST), s.column(TIME.name, _PAST)
        if feature.statistic == "days_since_last":
            return s.divide(s.subtract(_AT, last), day)
        self._running[first.name] = logs.so_far(self._dialect, "MIN", TIME, [TIME])
        if feature.statistic == "days_since_first":
            return s.divide(s.subtract(_AT, first), day)
        gaps = s.subtract(self._total("events", s.count(), None), s.integer(1))
        return _ratio(s.divide(s.subtract(last, first), day), gaps)

    def _read(self, attribute: Attribute) -> Sql:
        reader, column = Reader(self._dialect), attribute.column
        name = name_of(f"{self._log.name}_{column.name}", "value" if attribute.is_number else "level")
        name = name if name.isidentifier() else f"column_{self._log.relation.columns.index(column) + 1}"
        self._per_event[name] = reader.finite_number(column) if attribute.is_number else reader.level(column)
        return s.column(name)

    def _sum(self, stem: str, value: Sql, number: Attribute, window: Span | None) -> Sql:
        dialect, million = self._dialect, self._dialect.number(_MILLION)
        scaled = s.multiply(value, million)
        whole = s.function("ROUND", scaled)
        # Rounding only mends the product, as in 1.1 · 1e6. A value with more decimals keeps them.
        millionths = s.case((s.equal(s.divide(whole, million), value), whole), otherwise=scaled)
        large = []
        if number.has_large_values:
            is_large = s.compare(dialect.call("abs", value), ">=", dialect.number(LARGE))
            large = [self._total(name_of(stem, "large"), s.total(s.case((is_large, value))), window)]
            millionths = s.case((s.negation(is_large), millionths))
        return s.add(s.divide(self._total(name_of(stem, "millionths"), s.total(millionths), window), million), *large)

    def _total(self, name: str, aggregate: Sql, window: Span | None) -> Sql:
        """An aggregate that adds up, over a window or over all the past."""
        self._per_time[name] = s.cast(aggregate, "DOUBLE")  # Wide integers and decimals are far slower to add.
        self._running[name] = logs.so_far(self._dialect, "SUM", s.column(name), [TIME])
        past = s.or_zero(s.column(name, _PAST))
        return s.subtract(past, s.or_zero(s.column(name, _alias(window.suffix)))) if window else past


def _alias(edge: str) -> str:
    return edge if edge == _PAST else f"before_{edge}"


def _named(columns: Mapping[str, Sql]) -> Iterator[Sql]:
    return (value if value == s.column(name) else s.named(value, name) for name, value in columns.items())


def _ratio(top: Sql, bottom: Sql) -> Sql:
    return s.divide(top, s.function("NULLIF", bottom, s.integer(0)))
