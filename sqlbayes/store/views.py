"""A view's record of the call that made it, from which it can be made again for another model.

The record is an unused step of the view's own query, so it is dumped, renamed, replaced and dropped with the view.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from sqlbayes.engines import Engine
from sqlbayes.io.file import File, checked
from sqlbayes.io.files import VIEW_CHECK
from sqlbayes.io.files.paths import expanded
from sqlbayes.io.sources import Composite, originals
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import Name
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Query
from sqlbayes.score.decide.costs import ANY_CLASS, CostMatrix, Costs

_RECORD = re.compile(r"'sqlbayes ([0-9a-f]*) (\{[^']*\})'")
_UNESCAPED = ' "{}[]:,*=<>()'
# How an engine writes a query back depends on its version and on the search path.
_SPELLING = re.compile(r'(?:"[^"]*"|[^\W\d]\w*)\.|[\s"();]')


@dataclass(frozen=True)
class Call:
    """`predict` or `explain` of a named model."""

    model: Name
    method: str
    source: object
    options: Mapping[str, Any]
    classes: Sequence[str] = ()
    """The texts of the model's classes at the time."""

    def lasting(self, source: Relation, costs: Costs | None) -> "Call":
        """The same call, as another process could make it: a file by its full path, a result as SQL, costs as lines."""
        call = replace(self, source=source.rows.name) if isinstance(source, Composite) else self
        if source.paths and isinstance(self.source, str | os.PathLike):
            file = checked(self.source)
            call = replace(call, source=replace(file, path=expanded(os.fspath(file)).absolute()))
        if costs and costs.matrix and not costs.table:
            call = replace(call, options={**self.options, "costs": list(_lines(costs.matrix, self.classes))})
        return call


def _lines(matrix: CostMatrix, classes: Sequence[str]) -> Iterator[dict[str, object]]:
    """The long form. A class that `*` covers has no line, so the costs also suit a model that lacks it."""
    for action, (*by_class, general) in zip(matrix.actions, matrix.values.transpose(0, 2, 1), strict=True):
        own = {text: costs for text, costs in zip(classes, by_class, strict=True) if (costs != general).any()}
        for actual, costs in (own | ({} if np.isnan(general).any() else {ANY_CLASS: general})).items():
            for times, cost in zip(matrix.times, costs, strict=True):
                yield {"action": action, "actual": actual, "cost": cost, "times": times.name if times else ""}


def create(engine: Engine, name: Name, query: Query, inputs: Sequence[Relation], call: Call | None) -> None:
    """Create or replace a view of a query that reads these inputs. It is called within `change`."""
    files = (given for relation in inputs for given in originals(relation))
    if checks := [check for file in files if (check := file.rows.meta.get(VIEW_CHECK))]:
        query = s.select(s.STAR, source=s.subquery(query, "checked"), where=s.every(*checks))
    if call is None or not engine.has_transactions:  # Without them, a view cannot change together with its model.
        engine.create("VIEW", name, query)
        return
    text, record = _encoded(call), s.text("")
    query.with_("sqlbayes_record", s.select(s.named(record, "made_by")), copy=False)

    def write(digest: str) -> None:
        record.set("this", f"sqlbayes {digest} {text}")
        engine.create("VIEW", name, query)

    write("")  # The digest is of the query as the engine writes it back.
    write(_digest(engine.definition(name)))


def recorded(definition: str) -> Call | None:
    """The call that made a view, unless the view has no record or was edited since."""
    found = _RECORD.search(definition)
    if not found or found[1] != _digest(definition):
        return None
    call = json.loads(unquote(found[2]))
    source = File(**call["source"]) if isinstance(call["source"], dict) else call["source"]
    return Call(tuple(call["model"]), call["method"], source, call["options"])


def _digest(definition: str) -> str:
    query = _RECORD.sub("", definition).replace("CROSS JOIN", ",")  # DuckDB 1.4 has a comma once its file is reopened.
    return hashlib.sha256(_SPELLING.sub("", query).encode()).hexdigest()[:16]


def _encoded(call: Call) -> str:
    """JSON, without any character that an engine would escape."""
    parts = {"model": call.model, "method": call.method, "source": call.source, "options": call.options}
    return quote(json.dumps(_plain(parts)), safe=_UNESCAPED)


def _plain(value: object) -> object:
    """The value in JSON's own types."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, File):
        return _plain(vars(value))
    if isinstance(value, Mapping):
        return {_plain(key): _plain(own) for key, own in value.items()}
    if isinstance(value, Iterable):
        return [_plain(own) for own in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
