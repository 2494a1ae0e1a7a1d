"""Putting a model in another's place, together with the views that were made on that one."""

from typing import NamedTuple

import pandas as pd

from sqlbayes.api.model import Model
from sqlbayes.api.result import Result
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, listed, quoted
from sqlbayes.io.sources import is_in_database, is_query
from sqlbayes.model import layout
from sqlbayes.model.spec import Fitted
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import Name, parse_name, shown
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Query
from sqlbayes.score.live import ModelTable
from sqlbayes.score.scorer import Use
from sqlbayes.score.shapes.pairs import DEFAULT_PAIRS
from sqlbayes.store import catalog, views
from sqlbayes.store.views import Call


class _Rebuilt(NamedTuple):
    query: Query
    inputs: list[Relation]
    call: Call


def promote(engine: Engine, name: Name, fitted: Fitted, *, replace: bool) -> catalog.Stored:
    """Store the model, and rebuild the views that would not follow it. If one cannot be, nothing is changed."""

    def work() -> catalog.Stored:
        catalog.check_free(engine, name, replace=replace)
        if engine.kind_of(name) is None:
            return catalog.write(engine, name, fitted)
        old = catalog.identity(engine, name)
        rebuilt = _rebuilt_views(engine, name, old, fitted)
        stored = catalog.write(engine, name, fitted)
        for view, (query, inputs, call) in rebuilt.items():
            try:
                views.create(engine, view, query, inputs, call)
            except Error as failure:
                raise _refusal(name, old, fitted, {view: str(failure)}) from failure
        return stored

    return engine.change(name, work)


def _rebuilt_views(engine: Engine, name: Name, old: catalog.Identity, fitted: Fitted) -> dict[Name, _Rebuilt]:
    readers = engine.views_over(name)
    if readers and old.target and old.target.lower() != fitted.spec.target.lower():
        raise Error(
            f"The model {quoted(shown(name))} was not replaced: it predicts {quoted(old.target)}, the new one "
            f"predicts {quoted(fitted.spec.target)}, and the view {listed(map(shown, readers))} would take the one "
            "for the other. Store the new model under another name, or drop the view first."
        )
    rebuilt, obstacles = {}, {}
    for view in readers:
        definition = engine.definition(view)
        checks_shape = ModelTable.remedy in definition or (old.shape is not None and old.shape in definition)
        if checks_shape and not (_follows(definition, fitted) and old.reading == layout.reading(fitted)):
            try:
                call = _call_behind(engine, definition)
                if call.model[-1].lower() == name[-1].lower():  # Else the model is only among the rows it scores.
                    rebuilt[view] = _View(engine, view).rebuilt(call, fitted)
            except Error as failure:
                obstacles[view] = str(failure)
    if obstacles:
        raise _refusal(name, old, fitted, obstacles)
    return rebuilt


def _follows(definition: str, fitted: Fitted) -> bool:
    """Whether a view can read this model as it stands: it checks for this shape, and has room for the pairs."""
    pairs = {(key.feature, key.feature2) for key in fitted.parameters.grids if key.feature2}
    return fitted.shape in definition and len(pairs) <= DEFAULT_PAIRS


def _call_behind(engine: Engine, definition: str) -> Call:
    if not engine.has_transactions:
        raise Error(
            f"{engine.dialect.name} has no transactions, so a view cannot change together with its model. "
            "Store the new model under another name, and point the view at that with to_view(replace=True)."
        )
    if call := views.recorded(definition):
        return call
    raise Error(
        "It has no record of the call that made it, as it was exported, edited or made by an earlier release. "
        "Make it again with to_view(replace=True), or drop it."
    )


def _refusal(name: Name, old: catalog.Identity, fitted: Fitted, obstacles: dict[Name, str]) -> Error:
    by_cause = {cause: [shown(view) for view in obstacles if obstacles[view] == cause] for cause in obstacles.values()}
    causes = (f"Cannot rebuild the view {listed(names, len(names))}. {cause}" for cause, names in by_cause.items())
    same_kind = f" Or keep the model's kind, by fitting with kind='{old.kind}'."
    return Error(
        f"The model {quoted(shown(name))} was not replaced, as the new one has another kind, features or classes, "
        f"and its views would stop working. {' '.join(causes)}"
        + (same_kind if old.kind and old.kind != fitted.spec.kind.name else "")
    )


class _View:
    def __init__(self, engine: Engine, name: Name) -> None:
        self._engine, self._name = engine, name
        self._reads = engine.read_through(name)

    def rebuilt(self, call: Call, fitted: Fitted) -> _Rebuilt:
        """The view's query for this model."""
        engine, options = self._engine, dict(call.options)
        table = ModelTable(self._as_it_reads(call.model))
        if "costs" in options:
            costs = options["costs"]
            options["costs"] = pd.DataFrame(costs) if isinstance(costs, list) else self._input(costs)
        result: Result = getattr(_Unstored(engine, fitted, table), call.method)(self._input(call.source), **options)
        plan = result._plan
        if not plan.source.durable:
            raise Error(f"For the new model, a view cannot read {plan.source.description}. Load it into a table.")
        for relation in plan.relations:
            for name in engine.tables_named_by(relation):
                if (found := engine.located(name)) and found not in self._reads:
                    raise _another_table(name)
        query = plan.compile(Use.VIEW).query
        self._check_columns(query)
        return _Rebuilt(query, plan.relations, call)

    def _input(self, source: object) -> object:
        if isinstance(source, str) and is_in_database(source, self._engine) and not is_query(source):
            return shown(self._as_it_reads(parse_name(source, self._engine.dialect)))
        return source

    def _as_it_reads(self, name: Name) -> Name:
        """A name for the table that the view reads, though this connection may have another search path."""
        located = self._engine.located
        if located(name) in self._reads:
            return name
        alike = [own for own in self._reads if own[-1].lower() == name[-1].lower()]
        if len(alike) == 1 and located(alike[0][-2:]) == alike[0]:
            return alike[0][-2:]
        raise _another_table(name)

    def _check_columns(self, query: Query) -> None:
        engine = self._engine
        if readers := engine.views_over(self._name):
            before = [column.name for column in engine.columns(s.table(*self._name))]
            if before != query.named_selects:
                raise Error(
                    f"Its columns would change with the classes, and {listed(map(shown, readers))} depends on it. "
                    "Drop that first, and make it again afterwards."
                )


def _another_table(name: Name) -> Error:
    return Error(
        f"On this connection, {quoted(shown(name))} is not the table that it reads. "
        "Connect as when the view was made, or make it again with to_view(replace=True)."
    )


class _Unstored(Model):
    """A model that is about to be stored in its table."""

    def _current(self, *, checked: bool = True) -> Fitted:
        return self._fitted
