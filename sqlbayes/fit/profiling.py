"""Profiling columns for `inference`, from as few rows as settle the type that the whole table would give."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sqlbayes.engines import Engine
from sqlbayes.fit import inference
from sqlbayes.fit.inference import Profile
from sqlbayes.io.sampling import sample
from sqlbayes.model.features import Feature
from sqlbayes.model.labelled import Labelled
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score import families
from sqlbayes.score.families.times import is_time

_MAX_SAMPLED_ROWS = 2_000
_MAX_PERIODS = 100
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d([T ][0:.]+ ?(Z|UTC|\+[0:]+)?)?")


def profiles(engine: Engine, rows: Labelled, columns: Sequence[Column]) -> dict[Column, Profile]:
    """Profiles of the whole table, for the columns that some of its rows leave in doubt."""
    size = max(200, min(10_000, 200_000 // max(len(columns), 1)))
    texts = [column for column in columns if column.storage is Storage.TEXT]
    seen, found = _of_numbers(engine, rows.rows(limit=size), columns)
    if seen < size:
        found |= _of_texts(engine, rows.rows(), texts)
    else:
        if texts:
            drawn = sample(engine, rows.source, min(size, _MAX_SAMPLED_ROWS))
            found |= _of_texts(engine, replace(rows, source=drawn).rows(), texts)
        doubtful = [column for column in columns if inference.needs_whole(column, found[column])]
        found = _of_texts(engine, rows.rows(), [column for column in doubtful if column.storage is Storage.TEXT])
        if len(found) < len(doubtful):
            found |= _of_numbers(engine, rows.rows(), doubtful)[1]
    keys = [c for c, known in found.items() if c.storage is Storage.INTEGER and inference.may_be_key(c, known)]
    distinct = engine.aggregates([s.count_distinct(column.sql) for column in keys], rows.rows())
    return found | {column: replace(found[column], distinct=n) for column, n in zip(keys, distinct, strict=True)}


def any_row(engine: Engine, rows: Labelled, condition: Sql) -> bool:
    return bool(engine.rows(s.select(s.integer(1), source=rows.rows(), where=condition, limit=1)))


def further_types(engine: Engine, rows: Labelled, columns: Sequence[Column]) -> dict[Column, str]:
    """The columns that hold times, lists or free text, whether by their own type or as text."""
    typed = {column: "time" if is_time(column) else "set" for column in columns if is_time(column) or column.is_list}
    found = {column: name for column, name in typed.items() if any_row(engine, rows, s.not_null(column.sql))}
    if not (texts := [column for column in columns if column.storage is Storage.TEXT]):
        return found
    drawn = replace(rows, source=sample(engine, rows.source, _MAX_SAMPLED_ROWS)).rows()
    for position, values, distinct, times, lists, phrases in engine.rows(profile.forms(engine.dialect, drawn, texts)):
        column, name = texts[position], {times: "time", lists: "set"}.get(values)
        if name and _reads_all(engine, rows, Feature(column.name, families.column_type(name))):
            found[column] = name
        elif not name and inference.is_free_text(values, distinct, phrases):
            found[column] = "text"
    return found


def is_period(engine: Engine, rows: Labelled, column: Column) -> bool:
    """Whether a column of times has a few dates that lie apart, as snapshots do. Its weekday and month mean nothing."""
    dates = s.select(s.named(column.sql, "day"), source=rows.rows(), distinct=True, limit=_MAX_PERIODS + 1)
    text = rows.reader.text(replace(column, name="day", alias=None))
    texts = [
        own for (own,) in engine.rows(s.select(text, source=s.subquery(dates, "dates"))) if own and own[:1].isdigit()
    ]
    if len(texts) >= _MAX_PERIODS or not all(map(_MIDNIGHT.fullmatch, texts)):
        return False
    return np.timedelta64(1, "D") not in np.diff(
        np.unique(np.array([text[:10] for text in texts], dtype="datetime64[D]"))
    )


def _reads_all(engine: Engine, rows: Labelled, feature: Feature) -> bool:
    return not any(any_row(engine, rows, unread) for _, unread, _ in feature.faults(rows.reader, rows.source))


def _of_numbers(engine: Engine, rows: Sql, columns: Sequence[Column]) -> tuple[int, dict[Column, Profile]]:
    """The number of rows, and the profiles of the columns that are not text."""
    fractions = [column for column in columns if column.storage is Storage.FRACTION]
    facts = {c: profile.plain_facts(c) for c in columns if c.storage not in (Storage.TEXT, Storage.FRACTION)}
    figures = iter(engine.aggregates([s.count(), *(fact for own in facts.values() for fact in own)], rows))
    seen = next(figures)
    found = {column: Profile(*(_whole(next(figures)) for _ in own)) for column, own in facts.items()}
    found |= dict.fromkeys(fractions, Profile(0))
    for query in profile.per_number(engine.dialect, rows, fractions, s.count):
        found |= {fractions[place]: Profile(values) for place, values in engine.rows(query)}
    return seen, found


def _of_texts(engine: Engine, rows: Sql, texts: Sequence[Column]) -> dict[Column, Profile]:
    lines = engine.rows(profile.text_profiles(engine.dialect, rows, texts)) if texts else []
    return dict.fromkeys(texts, Profile(0)) | {texts[position]: Profile(*figures) for position, *figures in lines}


def _whole(figure: Any) -> Any:
    """DuckDB gives its unbounded integers as text."""
    return None if figure is None else int(figure)
