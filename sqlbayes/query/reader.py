"""SQL that reads a column as levels, numbers or booleans, whatever type it has, by the rules of `values`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from sqlbayes.errors import Error, quoted
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.relation import Column, Form, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import (
    LARGEST_WHOLE,
    NUMBER,
    SPELLINGS,
    WHOLE,
    aliases,
    form_of,
    level_text,
    old_levels,
    true_and_false,
)

_LARGEST = 1.7976931348623157e308
_LARGEST_FLOAT = 3.4e38
_MAX_ALIASES = 200
_NOTHING = ("", "nan", "nat", "null", "infinity", "-infinity")
_SPREADSHEET_ERROR = r"(?i)^\s*#div/0!\s*$"
_LONG_WHOLE = r"^-?[1-9][0-9]{15,}([.]0+)?$"


def _as_loaded(levels: list[str]) -> dict[str, str]:
    """If a loader could have turned all these text levels into booleans, or all into numbers: how those print."""
    if any(level_text(level, "boolean") is level_text(level, "number") is None for level in levels):
        return {}  # The first level mostly settles this.
    spellings = aliases(levels, "boolean")
    if len(spellings) < len(levels):
        spellings = {}
    numbers = {level_text(level, "number"): level for level in levels}
    if None not in numbers and len(numbers) == len(levels):
        forms = ((str(number), level) for number, level in numbers.items())
        spellings |= {form: level for text, level in forms for form in (text, f"{text}.0") if re.match(NUMBER, form)}
    return {form: level for form, level in spellings.items() if form != level}


@dataclass(frozen=True)
class Reader:
    """SQL that reads a column in one dialect. Each method gives NULL for what it cannot read."""

    dialect: Dialect
    any_level: bool = False
    """Whether the query may meet other levels than those that it is given, as it does after a refit."""

    def text(self, column: Column) -> Sql:
        """Text that equals only itself, whatever the collation of the column or the connection."""
        self._refuse_nested(column)
        if column.form and self.dialect.can(column.form.value):
            column_text = self.dialect.call(column.form.value, column.sql)
        elif column.storage is Storage.TEXT and column.type == "VARCHAR" and column.plain:
            column_text = column.sql
        else:
            column_text = column.sql if self._may_be_collated(column) else s.cast(column.sql, "VARCHAR")
        if self._may_be_collated(column):
            return self.dialect.call("exact_text", column_text)
        return self.dialect.exact(column_text)

    def any_text(self, column: Column) -> Sql:
        """The text of a value of any type, even a nested one."""
        if column.storage is Storage.OTHER:
            return self.dialect.exact(s.cast(column.sql, "VARCHAR"))
        return self.text(column)

    def says_something(self, text: Sql) -> Sql:
        """Whether the text is neither blank nor a word for a missing number or time."""
        written = self.dialect.call("lower", self.dialect.call("trim", text))
        return s.negation(s.one_of(written, map(s.text, _NOTHING)))

    def grouping(self, column: Column) -> Sql:
        """The column as it is stored, or as text if the engine could take two of its levels for one."""
        is_text = column.storage is Storage.TEXT and column.type == "VARCHAR" and column.plain
        is_span = column.form is Form.INTERVAL and not column.old_levels  # 1 day equals 24:00:00.
        if self._may_be_collated(column):
            return self.dialect.call("exact_text", column.sql)
        return self.text(column) if is_text or is_span else column.sql

    def _may_be_collated(self, column: Column) -> bool:
        return column.storage is Storage.TEXT and not column.plain and self.dialect.can("exact_text")

    def number(self, column: Column) -> Sql:
        """A double, which may be NaN or infinite."""
        self._refuse_nested(column)
        if column.storage is Storage.UNKNOWN:
            return s.coalesce(self.dialect.call("any_number", column.sql), self._refuse_digits(column))
        if column.assumed:
            return self.dialect.call("any_number", column.sql)
        if column.storage is Storage.DATE:
            raise Error(f"The column {quoted(column.name)} holds dates or times. Turn it into a number first.")
        if column.storage is Storage.BOOLEAN:
            return s.case((column.sql, self.dialect.number(1)), (s.negation(column.sql), self.dialect.number(0)))
        if column.storage is Storage.TEXT:
            return self.dialect.call("parse_number", self.text(column))
        return column.sql if column.type == "DOUBLE" and column.plain else s.cast(column.sql, "DOUBLE")

    def _refuse_digits(self, column: Column) -> Sql:
        """NULL for text that is no number, unless it has a digit: 100,37 is not a missing value."""
        text = s.cast(column.sql, "VARCHAR")
        has_digit = s.every(self.matches(text, r"\p{Nd}"), s.negation(self.matches(text, _SPREADSHEET_ERROR)))
        complaint = (
            f"The column {quoted(column.name)} holds text with a digit that is not a number. "
            "Write numbers as in 1234.5, or give read_csv the decimal_separator."
        )
        return s.case((has_digit, s.cast(self.dialect.call("fail", s.text(complaint)), "DOUBLE")))

    def known_number(self, column: Column) -> Sql:
        """A double that is not NaN."""
        if column.storage in (Storage.INTEGER, Storage.BOOLEAN):
            return self.number(column)
        return self.dialect.call("without_nan", self.number(column))

    def is_known(self, column: Column) -> Sql:
        """Whether `known_number` is not NULL. Engines that train sort NaN above every number."""
        return s.compare(self.number(column), "<=", self.dialect.call("infinity"))

    def is_finite(self, value: Sql) -> Sql:
        # NaN fails this both where it is unordered and where it sorts above every number.
        return s.compare(self.dialect.call("abs", value), "<=", self.dialect.number(_LARGEST))

    def finite_number(self, column: Column, limit: Sql | None = None) -> Sql:
        """A finite double, which is clamped to ±`limit` if that is given."""
        value = self.number(column)
        if limit is None:
            return s.case((self.is_finite(value), value))
        inside = s.compare(self.dialect.call("abs", value), "<=", limit)
        return s.case(
            (inside, self.dialect.call("not_tiny", value)),
            (self.is_finite(value), s.multiply(self.dialect.call("sign", value), limit)),
        )

    def one_form(self, text: Sql) -> Sql:
        """The text in one Unicode form, and with Greek's final sigma as the other one."""
        return s.function("REPLACE", self.dialect.call("composed", text), s.text("ς"), s.text("σ"))

    def loosely(self, text: Sql, origin: str = "text") -> Sql:
        """A key that all spellings of a level share, as `values.loose_text` gives.

        For a column of numbers or booleans, those are also the texts that stand for the same value.
        """
        dialect = self.dialect
        key = self.one_form(dialect.call("one_case", dialect.call("unpadded", text)))
        if origin == "boolean":
            key = s.coalesce(self._boolean_text(text), key)
        elif origin == "number":
            number = dialect.call("parse_number" if dialect.can("parse_number") else "any_number", text)
            is_exact = s.compare(dialect.call("abs", number), "<", dialect.number(LARGEST_WHOLE))
            key = s.coalesce(s.case((is_exact, s.cast(number, "VARCHAR"))), key)
        return dialect.exact(key)

    def is_filled(self, column: Column) -> Sql:
        """Whether there is a value, other than a blank or NaN."""
        if column.storage is Storage.TEXT:
            return self.matches(self.text(column), r"\S")
        return s.not_null(self.known_number(column) if column.storage is Storage.FRACTION else column.sql)

    def matches(self, text: Sql, pattern: str) -> Sql:
        return self.dialect.call("matches", text, s.text(pattern))

    def level(self, column: Column, origin: str | None = None, levels: Iterable[str] = ()) -> Sql:
        """A value's one text among `levels`, which came from `origin`; by default, from this column."""
        origin = origin or column.storage.origin
        if column.storage is Storage.UNKNOWN:
            column = replace(column, form=Form.WIDE if origin == "number" else Form.ZONED)
        elif column.assumed:
            levels = list(levels)
            column = replace(column, form=form_of(levels) if origin == "text" else None)
        level = self.dialect.exact(self._level(column, origin, levels))
        if old := column.old_levels or old_levels(levels, column.form):
            cast = self.dialect.exact(self._level(replace(column, form=None), origin, levels))
            return self.dialect.exact(s.case((s.one_of(cast, map(s.text, old)), cast), otherwise=level))
        return level

    def _level(self, column: Column, origin: str, levels: Iterable[str]) -> Sql:
        storage = column.storage
        if column.assumed:
            return self._level_of_assumed(column, origin, list(levels))
        if storage is Storage.UNKNOWN:
            return self._level_of_any_type(column, origin, levels)
        if storage is Storage.BOOLEAN:
            true, false = ("1", "0") if origin == "number" else ("true", "false")
            own = s.case((column.sql, s.text(true)), (s.negation(column.sql), s.text(false)))
        elif storage is Storage.FRACTION:
            own = self._level_of_fraction(column)
        else:
            own = self.text(column)
        if origin == storage.origin == "text":
            return self._text_level(own, levels)
        if origin == storage.origin or (storage is Storage.BOOLEAN and origin == "number"):
            return own
        if origin == "boolean":
            return self._boolean_text(own)
        if origin == "number":
            return s.case((self.matches(own, WHOLE), own), otherwise=self._number_text(self.number(column)))
        return self._spelled_as(own, aliases(levels, storage.origin))

    def _level_of_fraction(self, column: Column) -> Sql:
        """Through its text, a 32-bit 0.1 stays 0.1, and a wide decimal becomes the nearest double."""
        own = s.cast(column.sql, "VARCHAR")
        if column.form is Form.WIDE:
            return self._long_whole(own, otherwise=self._number_text(s.cast(own, "DOUBLE")))
        if column.type != "FLOAT":
            return self._number_text(self.number(column))
        own = self.dialect.call("single_text", column.sql) if self.dialect.can("single_text") else own
        return self._number_text(s.cast(own, "DOUBLE"))

    def _long_whole(self, text: Sql, *tests: Sql, otherwise: Sql) -> Sql:
        """The digits of a whole decimal that a double may not hold."""
        is_long = s.every(*tests, self.matches(text, _LONG_WHOLE))
        return s.case((is_long, self.dialect.call("whole_part", text)), otherwise=otherwise)

    def _level_of_any_type(self, column: Column, origin: str, levels: Iterable[str]) -> Sql:
        """The engine folds the test of the type away, which leaves one branch."""
        own, type_name = self.text(replace(column, form=None)), self.dialect.call("type_name", column.sql)
        if origin == "boolean":
            return s.case((s.equal(type_name, s.text("BOOLEAN")), own), otherwise=self._boolean_text(own))
        fraction = self._number_text(self.dialect.call("parse_number", own))
        if column.form:
            fraction = self._long_whole(own, self.matches(type_name, "^DECIMAL"), otherwise=fraction)
        is_boolean, is_integer = s.equal(type_name, s.text("BOOLEAN")), self.matches(type_name, "INT(EGER)?$")
        if origin == "number":
            bit = s.cast(s.cast(self.number(column), "BIGINT"), "VARCHAR")
            return s.case((is_boolean, bit), (s.either(is_integer, self.matches(own, WHOLE)), own), otherwise=fraction)
        numbers = aliases(levels, "number")
        return s.case(
            (is_boolean, self._spelled_as(own, aliases(levels, "boolean"))),
            (is_integer, self._spelled_as(own, numbers)),
            (self.matches(type_name, "^(DOUBLE|FLOAT|DECIMAL)"), self._spelled_as(fraction, numbers)),
            otherwise=self._text_level(self.text(column), levels),
        )

    def _text_level(self, text: Sql, levels: Iterable[str]) -> Sql:
        spellings = true_and_false(levels)
        return self._spelled_as(self.dialect.call("lower", text), spellings, text) if spellings else text

    def _level_of_assumed(self, column: Column, origin: str, levels: list[str]) -> Sql:
        """In a query that is valid whatever the column's type, and however the engine prints a fraction."""
        own, dialect = self.text(column), self.dialect
        if origin == "boolean":
            return self._boolean_text(own)
        if origin == "text":
            if true_and_false(levels):
                return self._text_level(own, levels)
            return self._spelled_as(own, _as_loaded(levels))
        if self.any_level:
            return self._any_number_level(column)
        fractions = {float(level): level for level in levels if not re.fullmatch(r"-?[0-9]+", level)}
        narrowed = {float(np.float32(x)): level for x, level in fractions.items() if abs(x) < _LARGEST_FLOAT}
        known = ((dialect.number(x), s.text(level)) for x, level in (narrowed | fractions).items())
        is_text = column.storage is Storage.TEXT and dialect.can("parse_number")
        value = dialect.call("parse_number", own) if is_text else self.number(column)
        whole = s.case((self._is_whole(own), own), otherwise=self._number_text(value, s.NULL))
        if dialect.can("whole_part") and any(re.match(_LONG_WHOLE, x) for x in levels):
            whole = self._long_whole(own, otherwise=whole)
        nearest = dialect.call("nearest_number", column.sql) if dialect.can("nearest_number") else value
        return s.coalesce(s.case(*known, of=nearest), whole) if fractions else whole

    def _any_number_level(self, column: Column) -> Sql:
        """The level of a number of any type. Through its text, a 32-bit 0.1 stays 0.1."""
        own, dialect = self.text(column), self.dialect
        if dialect.can("nearest_number"):
            value = dialect.call("nearest_number", column.sql)
        elif dialect.can("single_number"):
            value = s.coalesce(dialect.call("single_number", column.sql), self.number(column))
        else:
            value = self.number(column)
        other, is_exact = self._number_text(value), []
        if dialect.can("type_name"):  # These engines print a large float as they would a whole decimal.
            is_exact.append(s.negation(self.matches(dialect.call("type_name", column.sql), "DOUBLE|FLOAT|Float")))
        if dialect.can("whole_part"):
            other = self._long_whole(own, *is_exact, otherwise=other)
        return s.case((s.every(*is_exact, self._is_whole(own)), own), otherwise=other)

    def _is_whole(self, text: Sql) -> Sql:
        return self.dialect.call("is_whole", text) if self.dialect.can("is_whole") else self.matches(text, WHOLE)

    def _number_text(self, value: Sql, fraction: Sql | None = None) -> Sql:
        small = s.compare(self.dialect.call("abs", value), "<", self.dialect.number(LARGEST_WHOLE))
        whole = s.every(small, s.equal(value, self.dialect.call("floor", value)))
        return s.case(
            (whole, s.cast(s.cast(value, "BIGINT"), "VARCHAR")),
            (self.is_finite(value), fraction or self.dialect.call("fraction_text", value)),
        )

    def _boolean_text(self, text: Sql) -> Sql:
        written = self.dialect.call("lower", self.dialect.call("trim", text))
        return s.case(*((s.one_of(written, map(s.text, forms)), s.text(level)) for level, forms in SPELLINGS.items()))

    @staticmethod
    def _spelled_as(text: Sql, spellings: dict[str, str], otherwise: Sql | None = None) -> Sql:
        if len(spellings) > _MAX_ALIASES:
            return text
        return s.case(
            *((s.text(value), s.text(level)) for value, level in spellings.items()),
            of=text,
            otherwise=otherwise or text,
        )

    @staticmethod
    def _refuse_nested(column: Column) -> None:
        if column.storage is Storage.OTHER:
            raise Error(
                f"The column {quoted(column.name)} holds nested or binary values, which a model cannot use. "
                "Give a list the type 'set', unpack it into plain columns, or leave it out."
            )
