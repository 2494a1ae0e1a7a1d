"""The macro `<name>_predict` that stands beside a named model on DuckDB."""

from sqlbayes.engines import DuckDB, Engine
from sqlbayes.errors import quoted, warn
from sqlbayes.model.spec import Fitted
from sqlbayes.query import syntax as s
from sqlbayes.query.table_names import Name
from sqlbayes.score import macro
from sqlbayes.score.live import ModelTable


def _name_for(engine: DuckDB, model: Name) -> Name:
    return engine.beside(model, f"{model[-1]}_predict")


def create(engine: Engine, fitted: Fitted, table: ModelTable) -> None:
    if not isinstance(engine, DuckDB):
        return
    name = _name_for(engine, table.parts)
    if name[-1].lower() == "bayes_predict" or any(macro.MARK not in text for text in engine.macro_definitions(name)):
        warn(
            f"The model has no macro of its own, as the name {quoted(name[-1])} belongs to another. "
            "Give the model another name to get one."
        )
        return
    engine.execute(macro.definition(name, fitted, table, engine.home_of(table.parts)))


def drop(engine: Engine, model: Name) -> None:
    """Call it while the model's table is still there, as that says where the macro is."""
    if not isinstance(engine, DuckDB):
        return
    name = _name_for(engine, model)
    if (found := engine.macro_definitions(name)) and all(macro.MARK in t for t in found):
        engine.execute(f"DROP MACRO TABLE {engine.dialect.render(s.table(*name))}")
