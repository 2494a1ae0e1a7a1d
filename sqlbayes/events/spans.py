"""Lengths of time, and the arithmetic on times. In a query, a time is a whole number of microseconds since 1970."""

import re
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral

from sqlbayes.errors import Error, quoted
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Sql

SECOND = 1_000_000
DAY = 86_400 * SECOND
# The units that end a feature's name, largest first. Months, `mo`, have no fixed length.
_SUFFIXES = {"d": DAY, "h": 3_600 * SECOND, "min": 60 * SECOND, "s": SECOND}
_UNITS = {
    **_SUFFIXES,
    "day": DAY,
    "hour": _SUFFIXES["h"],
    "minute": _SUFFIXES["min"],
    "second": SECOND,
    **dict.fromkeys(("week", "w"), 7 * DAY),
}
_MONTHS = {"month": 1, "mo": 1, "quarter": 3, "year": 12, "y": 12}
_LONGEST = 200 * 366 * DAY
SUFFIX = rf"[1-9]\d*(?:{'|'.join(_SUFFIXES)}|mo)"
"""A pattern for `Span.suffix`."""


@dataclass(frozen=True)
class Span:
    """Either some calendar months, or a fixed length."""

    months: int = 0
    microseconds: int = 0

    @classmethod
    def read(cls, given: object, option: str) -> "Span":
        """From text such as `90 days`, a `timedelta`, or a whole number of days."""
        if isinstance(given, timedelta) and not given.microseconds:
            text = f"{given // timedelta(seconds=1)} seconds"
        else:
            text = f"{given} days" if isinstance(given, Integral) else str(given)
        found = re.fullmatch(r"\s*([0-9]{1,12})\s*([a-z]*)\s*", text.lower())
        count, unit = (int(found[1]), found[2] or "d") if found else (0, "")
        unit = unit if unit in _UNITS else unit.removesuffix("s")
        span = cls(count * _MONTHS.get(unit, 0), count * _UNITS.get(unit, 0))
        if not 0 < span.shortest <= _LONGEST:
            raise Error(
                f"The option {option} takes a span such as '90 days', not {quoted(given)}. Write a whole number above "
                "0, and then seconds, minutes, hours, days, weeks, months or years, up to 200 years."
            )
        return span

    @property
    def shortest(self) -> int:
        """The fewest microseconds that it can last."""
        return self.months * 28 * DAY + self.microseconds

    @property
    def is_whole_days(self) -> bool:
        return self.microseconds % DAY == 0

    @property
    def suffix(self) -> str:
        """`90d`, `12h` or `6mo`."""
        if self.months:
            return f"{self.months}mo"
        return next(
            f"{self.microseconds // size}{unit}" for unit, size in _SUFFIXES.items() if self.microseconds % size == 0
        )

    def after(self, dialect: Dialect, time: Sql) -> Sql:
        if self.months:
            return _months_later(dialect, time, s.integer(self.months))
        return s.add(time, s.integer(self.microseconds))

    def before(self, dialect: Dialect, time: Sql, repeats: Sql | None = None) -> Sql:
        """The time that is this span earlier, or so many of these spans."""
        factors = [] if repeats is None else [repeats]
        if self.months:
            return _months_later(dialect, time, s.multiply(*factors, s.integer(-self.months)))
        return s.subtract(time, s.multiply(*factors, s.integer(self.microseconds)))


def _months_later(dialect: Dialect, time: Sql, months: Sql) -> Sql:
    return dialect.call("epoch", dialect.call("add_months", dialect.call("from_epoch", time), months))


def date_of(dialect: Dialect, time: Sql) -> Sql:
    return dialect.call("date_of", dialect.call("from_epoch", time))


def next_midnight(dialect: Dialect, time: Sql) -> Sql:
    return s.add(dialect.call("epoch", date_of(dialect, time)), s.integer(DAY))


def end_of_today(dialect: Dialect) -> Sql:
    """The next midnight. West of Greenwich it may have passed in UTC, in which times with a zone are read."""
    midnight = s.add(dialect.call("epoch", dialect.call("today")), s.integer(DAY))
    return dialect.greatest(midnight, dialect.call("zoned_epoch", dialect.call("now")))
