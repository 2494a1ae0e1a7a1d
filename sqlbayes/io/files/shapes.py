"""The ways in which a cell may be written, as patterns that both Python and DuckDB understand."""

import re
import unicodedata
from enum import IntEnum, auto

from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql

STORED = "\u200b"
"""Ends a cell that a workbook stored as a fraction or a boolean, not as text. Trimmed like a space."""

_SPACES = f" \t\r\n\x0b\x0c\x1a\xa0\u2002\u2003\u2007\u2009\u202f\u3000\ufeff{STORED}"
_PADDING = "".join(f"\\x{{{ord(space):x}}}" for space in _SPACES) + r"\x00"


class Shape(IntEnum):
    EMPTY = auto()
    INTEGER = auto()  # -12
    EITHER_POINT = auto()  # 1.234
    DECIMAL = auto()  # 12.5
    EXPONENT = auto()  # 1e-05, inf
    MISSING = auto()  # N/A
    DATE = auto()
    TIMESTAMP = auto()
    ZONED = auto()
    LONG = auto()  # an integer too long for BIGINT
    ZERO_PADDED = auto()  # 01234, or a phone number such as +4930123456
    DRESSED_INTEGER = auto()  # $12, (12), 1 234
    DRESSED_EITHER_POINT = auto()  # $1.234
    EITHER_COMMA = auto()  # 1,234
    COMMA_GROUPS = auto()  # 1,234,567
    POINT_GROUPS = auto()  # 1.234.567
    PERCENT = auto()  # 12%
    DECIMAL_POINT = auto()  # 1,234.5
    DECIMAL_COMMA = auto()  # 1.234,5
    LOCAL_DATE = auto()  # 31/01/2024
    TOTAL = auto()  # the label of a row of sums
    BOOLEAN = auto()  # only as a workbook stores it
    HEADER = auto()  # any cell of a row that repeats the header
    WORD = auto()  # anything else


CURRENCY = "$€£¥₹₩₽₺"
GROUP_MARKS = " \xa0\u2009\u202f'’"

_WHOLE = "(?:0|[1-9][0-9]*)"
_SHORT = "(?:0|[1-9][0-9]{0,17})"
_LEAD = "[1-9][0-9]{0,2}"
_POWER = "(?:[eE][-+]?[0-9]{1,3})"
_SPACED = f"{_LEAD}(?:[{GROUP_MARKS}][0-9]{{3}}){{1,5}}"
_LAKHS = "[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
_GAP = "[ \xa0\u202f]?"


def _dressed(digits: str, units: str = "") -> str:
    """The digits with a sign in any of its spellings, and perhaps a currency or another unit."""
    before, after = f"(?:[{CURRENCY}]{_GAP})?", f"(?:{_GAP}[{CURRENCY}{units}])?"
    body = f"(?:{digits}){after}"
    return rf"(?:[-+−]{before}|{before}[-+−]?){body}|{before}(?:{body}-|\({before}{body}\))"


def _fraction(mark: str, groups: str) -> str:
    digits = f"(?:{_WHOLE}|{_SPACED}|{groups})?{mark}[0-9]+"
    return f"{_dressed(digits, '%')}|[-+−]?{_WHOLE}{mark}[0-9]+[eE][-+−]?[0-9]{{1,3}}"


# The first pattern that matches the whole of a trimmed cell gives its shape.
PATTERNS = {
    Shape.INTEGER: "0|-?[1-9][0-9]{0,17}",
    Shape.EITHER_POINT: rf"-?{_LEAD}\.[0-9]{{3}}",
    Shape.DECIMAL: rf"-?(?:{_WHOLE}\.[0-9]*|\.[0-9]+){_POWER}?",
    Shape.EXPONENT: f"[-+]?(?:{_WHOLE}{_POWER}|(?i:inf|infinity))",
    Shape.MISSING: (
        r"(?i:n/?a|n\.a\.?|-?nan|nat|null|none|nil|missing|<na>|\(null\)|\(blank\)|\\n|-+|[–—?.]"
        r"|#(?:n/a|na|nv|div/0!|value!|ref!|name\?|num!|null!))"
    ),
    Shape.DATE: _DAY,
    Shape.TIMESTAMP: _DAY + _TIME,
    Shape.ZONED: f"{_DAY}{_TIME}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)",
    Shape.LONG: "-?[1-9][0-9]{18,}",
    Shape.ZERO_PADDED: r"[-+]?0[0-9]+(?:\.[0-9]+)?|\+[0-9]{9,}",
    Shape.DRESSED_INTEGER: _dressed(f"{_SHORT}|{_SPACED}"),
    Shape.DRESSED_EITHER_POINT: _dressed(rf"{_LEAD}\.[0-9]{{3}}"),
    Shape.EITHER_COMMA: _dressed(f"{_LEAD},[0-9]{{3}}"),
    Shape.COMMA_GROUPS: _dressed(f"{_LEAD}(?:,[0-9]{{3}}){{2,5}}|{_LAKHS}"),
    Shape.POINT_GROUPS: _dressed(rf"{_LEAD}(?:\.[0-9]{{3}}){{2,5}}"),
    Shape.PERCENT: f"[-+−]?{_WHOLE}{_GAP}%",
    Shape.DECIMAL_POINT: _fraction(r"\.", f"{_LEAD}(?:,[0-9]{{3}})+|{_LAKHS}"),
    Shape.DECIMAL_COMMA: _fraction(",", rf"{_LEAD}(?:\.[0-9]{{3}})+"),
    Shape.LOCAL_DATE: (
        "(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}"
        "|(?:[0-9]{1,2}[-/. ](?:[0-9]{1,2}|[A-Za-z]{3,9})|[A-Za-z]{3,9} [0-9]{1,2},?)[-/. ][0-9]{4})"
        "(?: [0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: [AP]M)?)?"
    ),
    Shape.TOTAL: "(?i:(?:grand )?totals?|sum|summe|gesamt|totale|totaal|somme|suma):?",
}

NUMBERS = frozenset(
    {Shape.INTEGER, Shape.EITHER_POINT, Shape.DECIMAL, Shape.EXPONENT}
    | {shape for shape in Shape if Shape.DRESSED_INTEGER <= shape <= Shape.DECIMAL_COMMA}
)
DIGIT_CODES = frozenset({Shape.LONG, Shape.ZERO_PADDED})
DATES = frozenset({Shape.DATE, Shape.TIMESTAMP, Shape.ZONED, Shape.LOCAL_DATE})
FIGURES = NUMBERS | DIGIT_CODES | DATES
GAPS = frozenset({Shape.EMPTY, Shape.MISSING})


def tidy(cell: str) -> str:
    """The cell without NULs or spaces around it, and with each accent joined to its letter."""
    return unicodedata.normalize("NFC", cell.replace("\0", "").strip(_SPACES))


def tidied(cell: Sql) -> Sql:
    """`tidy` in SQL, with NULL for a cell that holds nothing."""
    edges = s.text(f"^[{_PADDING}]+|[{_PADDING}]+$|\\x00")
    trimmed = s.function("REGEXP_REPLACE", cell, edges, s.text(""), s.text("g"))
    return s.function("NULLIF", s.function("NFC_NORMALIZE", trimmed), s.text(""))


def is_tidy(cell: Sql) -> Sql:
    """Whether `tidied` would leave the cell as it is. Much quicker than to try."""
    unpadded = matches(cell, rf"[^{_PADDING}](?:[^\x00]*[^{_PADDING}])?")
    return s.every(unpadded, s.equal(s.function("NFC_NORMALIZE", cell), cell))


def matches(cell: Sql, pattern: str) -> Sql:
    return s.function("REGEXP_FULL_MATCH", cell, s.text(pattern))


def shape_of(cell: str) -> Shape:
    """The shape of a tidy cell."""
    if not cell:
        return Shape.EMPTY
    return next((shape for shape, pattern in PATTERNS.items() if re.fullmatch(pattern, cell)), Shape.WORD)
