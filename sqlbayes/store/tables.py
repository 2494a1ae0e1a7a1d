"""Writing a result to a table or a view, which never takes the place of a model or of its own inputs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache

from sqlbayes.engines import Engine
from sqlbayes.engines.base import Kind
from sqlbayes.errors import Error, quoted
from sqlbayes.io.sources import Composite, originals, training_inputs
from sqlbayes.model.spec import Spec
from sqlbayes.query.naming import Name, parse_name
from sqlbayes.query.relation import Relation
from sqlbayes.query.syntax import Query
from sqlbayes.store import catalog, views


def write(
    engine: Engine,
    kind: Kind,
    name: str,
    compiled: AbstractContextManager[Query],
    inputs: Sequence[Relation],
    *,
    model: Spec | None,
    replace: bool,
    call: views.Call | None,
) -> None:
    """Create the table or view.

    Args:
        compiled: Gives the query. It is entered only once the name is known to be free.
        inputs: What the query reads. The first is the source of its rows.
        model: That of the result, whose training rows are an input too.
        call: What a view records, so that it can be rebuilt.
    """
    parts = parse_name(name, engine.dialect)

    @cache
    def is_input() -> bool:
        source, *others = inputs
        if not (kind == "TABLE" and _query_names(engine, source, parts)):
            others += [source, *training_inputs(engine, model)]
        return any(_reads(engine, relation, parts) for relation in others)

    def refuse_taken() -> None:
        existing = engine.kind_of(parts)
        if existing == "TABLE" and catalog.is_model(engine, parts):
            raise Error(f"{quoted(name)} is a model, which a result never replaces. Choose another name.")
        if existing and is_input():
            raise Error(
                f"{quoted(name)} is an input of this result or of its model, itself or through a view, and is never "
                "replaced by it. Choose another name."
            )
        if existing and (existing != kind or not replace):
            remedy = "Set replace" if existing == kind else "Drop it first"
            raise Error(f"The {existing.lower()} {quoted(name)} exists already. {remedy}, or choose another name.")

    refuse_taken()  # Before any costly work, and again once nothing else can take the name.
    with compiled as query:

        def work() -> None:
            refuse_taken()
            if kind == "VIEW":
                views.create(engine, parts, query, inputs, call)
            else:
                engine.create(kind, parts, query)

        engine.change(parts, work)


def _query_names(engine: Engine, source: Relation, name: Name) -> bool:
    """Whether the source is a query that itself names the table, which is how users ask to rewrite one."""
    given = source.made_from or source
    is_query = not isinstance(given, Composite) and engine.query_of(given) is not None
    return is_query and engine.located(name) in map(engine.located, engine.tables_named_by(given))


def _reads(engine: Engine, relation: Relation, name: Name) -> bool:
    """Whether the relation reads the table or view, through any number of views."""
    target = engine.located(name)
    named = {own for given in originals(relation) for own in engine.tables_named_by(given)}
    return any(target in engine.read_through(own) for own in named)
