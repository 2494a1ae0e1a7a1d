"""Writing a result to a table or a view, which never takes the place of a model or of its own inputs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache

from sqlbayes.engines import Engine
from sqlbayes.engines.base import Kind
from sqlbayes.errors import Error, quoted
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Query
from sqlbayes.query.table_names import Name, parse_name
from sqlbayes.store import catalog, views


def write(
    engine: Engine,
    kind: Kind,
    name: str,
    compiled: AbstractContextManager[Query],
    inputs: Sequence[Relation],
    *,
    replace: bool,
    call: views.Call | None,
) -> None:
    """`compiled` gives the query, and is entered only once the name is known to be free. A view records `call`."""
    parts = parse_name(name, engine.dialect)

    @cache
    def is_input() -> bool:
        return any(_is_input(engine, kind, parts, relation) for relation in inputs)

    def refuse_taken() -> None:
        existing = engine.kind_of(parts)
        if existing == "TABLE" and catalog.is_model(engine, parts):
            raise Error(f"{quoted(name)} is a model, which a result never replaces. Choose another name.")
        if existing and is_input():
            raise Error(
                f"{quoted(name)} is an input of this result, itself or through a view, and is never replaced by it. "
                "Choose another name."
            )
        if existing and (existing != kind or not replace):
            remedy = "Set replace" if existing == kind else "Drop it first"
            raise Error(f"The {existing.lower()} {quoted(name)} exists already. {remedy}, or choose another name.")

    refuse_taken()  # Before any costly work, and again once nothing else can take the name.
    with compiled as query:

        def work() -> None:
            refuse_taken()
            if kind == "VIEW":
                views.create(engine, parts, query, call)
            else:
                engine.create(kind, parts, query)

        engine.change(parts, work)


def _is_input(engine: Engine, kind: Kind, name: Name, relation: Relation) -> bool:
    """Whether the relation reads it, through any number of views. A query may replace a table that it names."""
    target, relation = engine.located(name), relation.made_from or relation
    is_query = not (relation.table_name and relation.durable)
    named = set(engine.tables_named_by(relation))
    if is_query and kind == "TABLE" and target in map(engine.located, named):
        return False
    return any(target in engine.read_through(own) for own in named)
