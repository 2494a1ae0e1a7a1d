"""Named models: finding, writing, changing and dropping their tables, and on DuckDB their macros `<name>_predict`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from sqlbayes import store
from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import Error, quoted, suggestion, warn
from sqlbayes.model import layout
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import whole_if_possible
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import Name, shown
from sqlbayes.score import macro
from sqlbayes.score.live import ModelTable


@dataclass(frozen=True)
class Stored:
    fitted: Fitted
    table: ModelTable


class Identity(NamedTuple):
    """What a stored model's views depend on. A part is None if a damaged table lacks it."""

    kind: str | None
    target: str | None
    shape: str | None
    reading: list[str]


def identity(engine: Engine, name: Name) -> Identity:
    columns = {"kind": "text", "target": "feature", "shape": "text"}
    cells = [layout.cell(layout.where(statistic=statistic), column) for statistic, column in columns.items()]
    engine.refresh(name)
    found = engine.rows(s.select(layout.READING, source=s.table(*name), where=s.not_null(layout.READING)))
    kind, target, shape = engine.aggregates(cells, s.table(*name))
    return Identity(kind, target, shape, sorted(text for (text,) in found))


def is_model(engine: Engine, name: Name) -> bool:
    """Whether an existing table has a model's columns and no others, whatever state its rows are in."""
    return {column.name.lower() for column in engine.columns(s.table(*name))} == set(layout.COLUMNS)


def names(engine: Engine) -> list[Name]:
    return [name for name in engine.tables(tuple(layout.COLUMNS)) if is_model(engine, name)]


def listing(engine: Engine) -> pd.DataFrame:
    def rows_of(statistic: str, **key: str) -> s.Sql:
        return layout.where(statistic=statistic, **key)

    class_rows = s.every(rows_of("count"), s.is_null(s.column("feature")), s.is_null(s.column("level2")))
    facts = {
        "kind": layout.cell(rows_of("kind"), "text"),
        "target": layout.cell(rows_of("target"), "feature"),
        "classes": s.total(s.flag(rows_of("class"))),
        "features": s.total(s.flag(rows_of("type"))),
        "rows": s.total(s.case((class_rows, s.column("value")))),
        "version": s.cast(layout.cell(rows_of("version")), "BIGINT"),
        "fitted_at": layout.cell(rows_of("fitted_at"), "text"),
    }
    found = [(shown(name), *engine.aggregates(list(facts.values()), s.table(*name))) for name in names(engine)]
    return pd.DataFrame(found, columns=["name", *facts]).assign(rows=lambda frame: whole_if_possible(frame["rows"]))


def require_model(engine: Engine, name: Name) -> None:
    if engine.kind_of(name) is None:
        raise Error(f"There is no model {quoted(shown(name))}. {suggestion(shown(name), map(shown, names(engine)))}")
    if not is_model(engine, name):
        raise Error(f"{quoted(shown(name))} is a table or view, but not a model. models() lists those that there are.")


def read(engine: Engine, name: Name, known: Stored | None = None, *, checked: bool = True) -> Stored:
    """The stored model. `known` is an earlier reading, which is kept if the table has not changed since.

    Unless it is `checked`, the table's seal is taken at its word.
    """
    table = s.table(*name)
    engine.refresh(name)
    if known is None or engine.kind_of(name) is None:
        require_model(engine, name)
    else:
        stamp = [
            layout.cell(layout.where(statistic="checksum"), "text"),
            layout.is_intact(engine.dialect, known.fitted) if checked else s.TRUE,
        ]
        if engine.aggregates(stamp, table) == [known.table.checksum, True]:
            return known
    fitted, checksum = store.decode(engine.frame(s.select(s.STAR, source=table)), shown(name))
    return Stored(fitted, ModelTable(name, checksum))


def check_free(engine: Engine, name: Name, *, replace: bool) -> None:
    """Refuse a name that a new model may not take."""
    kind = engine.kind_of(name)
    if kind == "VIEW" or (kind and not is_model(engine, name)):
        raise Error(
            f"{quoted(shown(name))} is a {kind.lower()}, not a model's table, and is never replaced. "
            "Choose another name."
        )
    if kind and not replace:
        raise Error(f"The model {quoted(shown(name))} exists already. Set replace to swap it, or choose another name.")


def change(engine: Engine, known: Stored, how: Callable[[Fitted], Fitted]) -> tuple[Stored, Stored]:
    """Apply a change to the model as it is stored now. Give it before and after."""
    name = known.table.parts

    def work() -> tuple[Stored, Stored]:
        before = read(engine, name, known)
        fitted = how(before.fitted)
        if fitted is before.fitted:
            return before, before
        check_free(engine, name, replace=True)
        return before, write(engine, name, fitted, with_macro=fitted.shape != before.fitted.shape)

    return engine.change(name, work)


def drop(engine: Engine, name: Name) -> None:
    def work() -> None:
        require_model(engine, name)
        _drop_macro(engine, name)
        engine.drop(name, engine.kind_of(name) or "TABLE")

    engine.change(name, work)


def write(engine: Engine, name: Name, fitted: Fitted, *, with_macro: bool = True) -> Stored:
    """It is called within the engine's `change`."""
    rows, checksum = store.encode(fitted)
    stored = Stored(fitted, ModelTable(name, checksum))
    engine.write_model(name, rows)
    if with_macro:
        _create_macro(engine, fitted, stored.table)
    return stored


def _macro_name(engine: DuckDB, model: Name) -> Name:
    return engine.beside(model, f"{model[-1]}_predict")


def _create_macro(engine: Engine, fitted: Fitted, table: ModelTable) -> None:
    if not isinstance(engine, DuckDB):
        return
    name = _macro_name(engine, table.parts)
    if name[-1].lower() == "bayes_predict" or any(macro.MARK not in text for text in engine.macro_definitions(name)):
        warn(
            f"The model has no macro of its own, as the name {quoted(name[-1])} belongs to another. "
            "Give the model another name to get one."
        )
        return
    engine.execute(macro.definition(name, fitted, table, engine.home_of(table.parts)))


def _drop_macro(engine: Engine, model: Name) -> None:
    """Call it while the model's table is still there, as that says where the macro is."""
    if not isinstance(engine, DuckDB):
        return
    name = _macro_name(engine, model)
    if (found := engine.macro_definitions(name)) and all(macro.MARK in t for t in found):
        engine.execute(f"DROP MACRO TABLE {engine.dialect.render(s.table(*name))}")
