"""Aggregates per value of the column `by`. Rows carry the value as it is stored, and only results turn it to text."""

from dataclasses import replace

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Query, Sql

GROUP = s.column("group")


def carried(dialect: Dialect, by: Column | None) -> list[Sql]:
    """A row's `group`, if there are groups. NaN is in the group of NULL."""
    if by is None:
        return []
    reader = Reader(dialect)
    value = reader.grouping(by)
    return [s.named(s.case((reader.is_filled(by), value)) if by.storage is Storage.FRACTION else value, "group")]


def terms(by: Column | None) -> list[Sql]:
    """What to group or partition by."""
    return [GROUP] if by else []


def heading(dialect: Dialect, by: Column | None) -> list[Sql]:
    """A group's `key`, if there are groups: a text that is the same in every query, and never NULL."""
    if by is None:
        return []
    reader, group = Reader(dialect), replace(by, name="group", alias=None)
    text = s.coalesce(reader.level(group), reader.text(group))  # An infinite number has no level.
    return [s.named(s.case((s.is_null(GROUP), s.text("")), otherwise=s.concat(s.text("="), text)), "key")]


def distinct(dialect: Dialect, rows: Sql, by: Column, limit: int) -> Query:
    """Each `group` and its `key`."""
    return s.select(GROUP, *heading(dialect, by), source=rows, group=[GROUP], limit=limit)
