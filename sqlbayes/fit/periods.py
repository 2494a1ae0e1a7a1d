"""Folds that a column gives, and their order in time."""

import re
from decimal import Decimal

from sqlbayes.count.counting import MAX_FOLDS
from sqlbayes.count.queries import Labelled
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, quoted
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.values import NUMBER

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    "|dec(ember)?"
)
_UNSORTABLE = re.compile(
    rf"(?<![a-z])({_MONTHS})(?![a-z])|^\D*\d\d?\D+(\d\d?\D+)?\d{{4}}(?!\d)|^\d\d?[./]\d\d?[./]\d\d?(?!\d)",
    re.IGNORECASE,
)
"""A month's name, or a year that comes last, as in `Q1 2026` and `31/01/26`."""


def fold_numbers(engine: Engine, rows: Labelled, column: Column, *, forward: bool) -> s.Sql:
    """The number of a row's fold. Going `forward`, an earlier period has a lower one."""
    level, is_text = rows.reader.level(column), column.storage is Storage.TEXT
    names = [rows.source.fresh_name(name) for name in ("_fold", "_period")]
    values = map(s.named, [level, column.sql if forward and not is_text else s.integer(0)], names)
    distinct = s.select(*values, source=rows.source.named(), where=rows.has_label, distinct=True, limit=MAX_FOLDS + 1)
    query = s.select(s.column(names[0]), source=s.subquery(distinct, "folds"), order=[s.column(names[1])])
    found = [text for (text,) in engine.rows(query)]
    if forward and len(found) == 1 and found[0] is not None:
        raise Error(
            f"Forward folds need at least two periods, but {quoted(column.name)} has only one, {quoted(found[0])}. "
            "Use rows of more periods, or shorter periods."
        )
    if None in found or not 2 <= len(found) <= MAX_FOLDS:
        raise Error(
            f"The column of folds {quoted(column.name)} needs a value in every labelled row, "
            f"and from 2 to {MAX_FOLDS} distinct ones."
        )
    if is_text or not forward:
        found = _in_natural_order(found, column) if forward else sorted(found)
    return s.case(*((s.text(text), s.integer(n)) for n, text in enumerate(found)), of=level, otherwise=s.integer(0))


def _in_natural_order(texts: list[str], column: Column) -> list[str]:
    """Numbers go by value, also within a text: `week 9` comes before `week 10`."""
    texts = sorted(texts)
    if all(re.match(NUMBER, text) for text in texts):
        return sorted(texts, key=Decimal)
    if unclear := next(filter(_UNSORTABLE.search, texts), None):
        raise Error(
            f"Forward folds cannot tell the order of periods such as {quoted(unclear)} in {quoted(column.name)}. "
            "Turn them into dates or numbers in a query, or write the year first, as in 2026-01."
        )
    return sorted(texts, key=lambda text: [int(p) if i % 2 else p for i, p in enumerate(re.split(r"(\d+)", text))])
