"""Changes on an engine without transactions: a table is written as a draft, under a lock in the catalog."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlbayes.engines.base import Kind
from sqlbayes.engines.remote import Remote
from sqlbayes.errors import Error, quoted
from sqlbayes.query.table_names import Name, shown

LOCK, DRAFT = "__sqlbayes_lock", "__sqlbayes_new"
"""The endings of the names that stand beside a table while it is changed."""
LOCK_SECONDS = 120.0
PAUSE_SECONDS = 0.2
_NO_VIEWS = r"(?i)MISSING_CATALOG_ABILITY|not support|unsupported"


def beside(name: Name, ending: str) -> Name:
    return (*name[:-1], name[-1] + ending)


@contextmanager
def locked(engine: Remote, name: Name) -> Iterator[None]:
    """Of those who create a view or table of one name at once, the catalog lets one succeed."""
    lock, deadline = beside(name, LOCK), time.monotonic() + LOCK_SECONDS
    while not (kind := _take(engine, lock)):
        if time.monotonic() > deadline:
            raise Error(
                f"Another job is changing {quoted(shown(name))}. Try again when it ends. "
                f"If it was killed, remove its lock: DROP {engine.kind_of(lock) or 'VIEW'} {engine.spelled(lock)}"
            )
        time.sleep(PAUSE_SECONDS)
    try:
        yield
    finally:
        engine.execute(f"DROP {kind} IF EXISTS {engine.spelled(lock)}")


def _take(engine: Remote, lock: Name, kind: Kind = "VIEW") -> Kind | None:
    """The kind of the lock, or None if another job holds it. It is a table only in a catalog that has no views."""
    content = "AS SELECT 1 AS held" if kind == "VIEW" else "(held INT)"
    try:
        engine.execute(f"CREATE {kind} {engine.spelled(lock)} {content}")
    except Error as failure:
        if "ALREADY_EXISTS" in str(failure) or engine.located(lock):
            return None
        if kind == "VIEW" and re.search(_NO_VIEWS, str(failure)):
            return _take(engine, lock, "TABLE")
        raise
    return kind
