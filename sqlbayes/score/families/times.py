"""A date or a timestamp, as the categorical features of its hour, weekday and month."""

from collections.abc import Iterator

from sqlbayes.model.features import ColumnType, Parser, Reads, Transform
from sqlbayes.model.labelled import Labelled
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Form, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import ISO_TIME
from sqlbayes.score.families.base import Fault, Measure
from sqlbayes.score.families.naive_bayes import Categorical


def is_time(column: Column) -> bool:
    """Whether its type is one of dates or timestamps, as against times of day or intervals."""
    return column.form in (Form.DATE, Form.TIMESTAMP, Form.ZONED)


def _in_utc(reader: Reader, column: Column) -> Sql:
    """A date, or a timestamp without a zone."""
    dialect = reader.dialect
    if is_time(column):
        return dialect.call("zoned_time", column.sql) if column.form is Form.ZONED else column.sql
    if not (column.assumed or column.storage is Storage.UNKNOWN):
        return _parsed(dialect, reader.any_text(column))
    parsed = _parsed(dialect, dialect.call("time_text", column.sql))
    return dialect.call("any_time", column.sql, parsed) if dialect.can("any_time") else parsed


def _parsed(dialect: Dialect, text: Sql) -> Sql:
    """An ISO time, to the minute. Its offset is taken apart here, as casts ignore it or follow the session's zone."""

    def part(whole: Sql, *place: int) -> Sql:
        return s.function("SUBSTR", whole, *map(s.integer, place))

    def replaced(whole: Sql, old: str, new: str) -> Sql:
        return s.function("REPLACE", whole, s.text(old), s.text(new))

    local = s.concat(part(s.concat(replaced(text, "T", " "), s.text(" 00:00")), 1, 16), s.text(":00"))
    zone = dialect.call("trim_start", part(text, 17), s.text("0123456789:. UTCZ"))
    digits = s.concat(replaced(zone, ":", ""), s.text("00000"))  # As +0530, or 00000.
    hours, minutes = part(digits, 1, 3), s.concat(part(digits, 1, 1), part(digits, 4, 2))
    offset = s.add(s.multiply(s.cast(hours, "INTEGER"), s.integer(60)), s.cast(minutes, "INTEGER"))
    return s.case((is_iso(dialect, text), dialect.call("minutes_before", local, offset)))


def is_iso(dialect: Dialect, text: Sql) -> Sql:
    return dialect.call("is_iso_time" if dialect.can("is_iso_time") else "matches", text, s.text(ISO_TIME))


def _has_hour(reader: Reader, column: Column) -> Sql:
    if is_time(column):
        return s.FALSE if column.form is Form.DATE else s.TRUE
    return reader.dialect.call("has_hour", column.sql)


def _hour(reader: Reader, column: Column) -> Sql:
    if column.form is Form.DATE:
        return s.cast(s.NULL, "BIGINT")
    hour = reader.dialect.call("hour", _in_utc(reader, column))
    return hour if is_time(column) else s.case((_has_hour(reader, column), hour))


def _part(name: str) -> Transform:
    return Transform(name, "BIGINT", lambda reader, column: reader.dialect.call(name, _in_utc(reader, column)))


class TimeParts(Categorical):
    def measures(self, rows: Labelled) -> Iterator[Measure]:
        for feature in {feature.column: feature for feature in self.features}.values():
            yield from (Fault(*fault) for fault in rows.faults(feature))
        yield from super().measures(rows)


TIME = ColumnType(
    "time",
    Reads.LEVELS,
    TimeParts,
    (Transform("hour", "BIGINT", _hour, _has_hour), _part("weekday"), _part("month")),
    Parser("date or timestamp", "2024-01-31 or 2024-01-31 09:30", is_time, _in_utc),
)
