"""Numbers as people write them: which mark is the decimal one, and the SQL that reads them."""

from collections.abc import Sequence

from sqlbayes.errors import Error, quoted, warn
from sqlbayes.io.files.calls import try_cast
from sqlbayes.io.files.raw import RawTable
from sqlbayes.io.files.shapes import CURRENCY, DIGIT_CODES, GROUP_MARKS, NUMBERS, Shape
from sqlbayes.io.files.survey import Survey
from sqlbayes.query import syntax as sql
from sqlbayes.query.syntax import Sql

PLAIN = frozenset({Shape.INTEGER, Shape.EITHER_POINT, Shape.DECIMAL, Shape.EXPONENT}) | DIGIT_CODES

# For each decimal mark: the shapes that prove it, and those that it would make fractions.
_PROOF = {".": {Shape.DECIMAL, Shape.DECIMAL_POINT, Shape.COMMA_GROUPS}, ",": {Shape.DECIMAL_COMMA, Shape.POINT_GROUPS}}
_EITHER = {".": {Shape.EITHER_POINT, Shape.DRESSED_EITHER_POINT}, ",": {Shape.EITHER_COMMA}}
_WHOLE = {Shape.INTEGER, Shape.DRESSED_INTEGER, Shape.COMMA_GROUPS, Shape.POINT_GROUPS}
_OTHER = {".": ",", ",": "."}


def proven_marks(column: Survey) -> set[str]:
    return {mark for mark, proof in _PROOF.items() if column.shapes & proof}


def mixed_marks(column: Survey, table: RawTable) -> str:
    """A sentence on a column that proves both marks."""
    name = column.field.name
    point, comma = (column.example(_PROOF[mark]) for mark in ".,")
    return (
        f"Column {quoted(name)} mixes decimal marks: {quoted(point)} on {table.locate(name, point)}, "
        f"and {quoted(comma)} on {table.locate(name, comma)}."
    )


class DecimalMarks:
    """Settles what 1.234 and 1,234 mean: by the column, else the other columns, else the separator."""

    def __init__(self, table: RawTable, columns: Sequence[Survey]) -> None:
        self._table = table
        self._proven = {mark for c in columns if c.shapes <= NUMBERS for mark in proven_marks(c)}

    def likeliest(self, column: Survey) -> str:
        for proven in (proven_marks(column), self._proven):
            if len(proven) == 1:
                return min(proven)
        return "," if self._table.separator == ";" and column.shapes & _EITHER[","] else "."

    def of(self, column: Survey) -> str:
        """The likeliest mark, unless it would be a mere guess."""
        unclear = {mark for mark, shapes in _EITHER.items() if column.shapes & shapes}
        if not unclear or proven_marks(column):
            return min(proven_marks(column), default=".")
        mark, separator = self.likeliest(column), self._table.separator
        if separator == ",":
            # The separator speaks for a decimal point, so other columns cannot turn 1.234 into 1234.
            settled = mark == "." or unclear == {","}
        else:
            settled = len(self._proven) == 1 or (separator == ";" and unclear == {","})
        if settled:
            return mark
        # Thousands would almost surely come with some smaller number, which has no mark.
        if unclear == {"."} and separator not in (",", ";") and not column.shapes & _WHOLE:
            name, value = quoted(column.field.name), quoted(column.example(_EITHER["."]))
            warn(f"Column {name} has only values such as {value}, which were read as fractions.")
            return "."
        raise Error(self._ambiguity(column, min(unclear)))

    def _ambiguity(self, column: Survey, mark: str) -> str:
        name, value = column.field.name, column.example(_EITHER[mark])
        return (
            f"Column {quoted(name)} has {quoted(value)} on {self._table.locate(name, value)}, and nothing "
            f"shows whether {quoted(mark)} marks decimals or thousands. Write thousands without a mark, "
            "or give one value a fourth decimal."
        )


def number_type(column: Survey, mark: str) -> str:
    return "BIGINT" if column.shapes and column.shapes <= _WHOLE | _EITHER[_OTHER[mark]] else "DOUBLE"


def number(column: Survey, mark: str) -> Sql:
    """The column as numbers. What is left to fail the cast is a spelling of missing."""
    text = column.cell
    if mark == "," or not column.shapes <= PLAIN:
        text = _substitute(text, f"[{CURRENCY}{GROUP_MARKS}{_OTHER[mark]}]", "")
        text = _substitute(text, r"^\((.*)\)$|^(.*)-$", r"-\1\2")
        for written, plain in (("−", "-"), (",", "."), ("%", "e-2")):
            text = sql.function("REPLACE", text, sql.text(written), sql.text(plain))
    type_name = number_type(column, mark)
    value = try_cast(text, type_name)
    if type_name == "DOUBLE" and Shape.MISSING in column.examples:
        return sql.function("NULLIF", value, sql.cast(sql.text("NaN"), "DOUBLE"))
    return value


def _substitute(text: Sql, pattern: str, replacement: str) -> Sql:
    return sql.function("REGEXP_REPLACE", text, sql.text(pattern), sql.text(replacement), sql.text("g"))
