"""Folds that a column gives, and their order in time."""

import re
from decimal import Decimal
from itertools import zip_longest

from sqlbayes.count.counting import MAX_FOLDS
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, listed, quoted
from sqlbayes.model.labelled import Labelled
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.values import NUMBER

_YEAR_FIRST = re.compile(r"\D*[12]\d{3}(\d\d|\d{4})?(?!\d)")


def fold_numbers(engine: Engine, rows: Labelled, column: Column, *, forward: bool) -> s.Sql:
    """The number of a row's fold. Going `forward`, an earlier period has a lower one."""
    level, is_text = rows.reader.level(column), column.storage is Storage.TEXT and column.plain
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
    if not forward:
        found = sorted(found)
    elif is_text or (column.storage is Storage.TEXT and _is_alphabetical(found)):
        found = _in_natural_order(found, column)
    return s.case(*((s.text(text), s.integer(n)) for n, text in enumerate(found)), of=level, otherwise=s.integer(0))


def _is_alphabetical(texts: list[str]) -> bool:
    """Whether an order is merely that of some collation. Any other was declared, as an ENUM's is, and holds."""
    letters = [re.sub(r"\W", "", text).lower() for text in texts]
    return any(own == sorted(own) for own in (texts, [text.lower() for text in texts], letters))


def _in_natural_order(texts: list[str], column: Column) -> list[str]:
    """By the numbers in the texts, if their order leaves no doubt: only one of them varies, or the year comes first."""
    numbers = {text: tuple(map(int, re.findall(r"\d+", text))) for text in texts}
    is_year_first = all(map(_YEAR_FIRST.match, texts))
    # Digits alone may be a month and then a year, as in 0126 and 1125. A leading zero gives that away.
    is_packed = not is_year_first and 0 < sum(bool(re.match(r"\D*0\d{3}|0\d[.]", text)) for text in texts) < len(texts)
    if all(re.match(NUMBER, text) for text in texts) and not (is_year_first or is_packed):
        return sorted(texts, key=Decimal)
    words = {tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=\d)[TZ]", " ", text).lower())) for text in texts}
    varying = sum(len(set(own)) > 1 for own in zip_longest(*numbers.values()))
    if len(words) > 1 or is_packed or not (is_year_first or varying == 1):
        raise Error(
            f"Forward folds cannot tell the order of periods such as {listed(sorted(texts), 3)} "
            f"in {quoted(column.name)}. "
            "Turn them into dates, numbers or an ENUM in a query, or write the year first, as in 2026-01."
        )
    return sorted(texts, key=lambda text: (numbers[text], text))
