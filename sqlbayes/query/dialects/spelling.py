"""A dialect's own spelling of some nodes. sqlglot's compiled build allows no subclass of its generator."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from sqlglot import exp
from sqlglot.generator import Generator

from sqlbayes.query.syntax import Sql

Spellings: TypeAlias = Mapping[type[Sql], Callable[[Generator, Any], str | None]]
"""By the type of a node, what gives its SQL, or None where sqlglot writes it well."""


def respelled(tree: Sql, spellings: Spellings, generator: Generator) -> Sql:
    """The tree with those nodes as text. Only the nodes above them are built anew, and the given tree stays."""
    if not spellings:
        return tree
    leaves = {str, exp.Var, exp.Literal, exp.Identifier, *(() if exp.Identifier in spellings else [exp.Column])}
    nodes, parents = [tree], [-1]
    for place, node in enumerate(nodes):  # A loop, as a long union is too deep for recursion.
        for value in () if type(node) in leaves else node.args.values():
            if type(value) is list:
                nodes += value
                parents += [place] * len(value)
            elif isinstance(value, exp.Expr):
                nodes.append(value)
                parents.append(place)

    changed: dict[int, dict[int, Sql]] = {}  # By a node's place: its new children, by the id of the old.
    for place in reversed(range(len(nodes))):
        node = old = nodes[place]
        if place in changed:
            node = _with_children(old, changed.pop(place))
        if type(node) in spellings and (sql := spellings[type(node)](generator, node)) is not None:
            node = exp.Var(this=sql)
        if node is not old:
            changed.setdefault(parents[place], {})[id(old)] = node
    return node


def _with_children(node: Sql, new: Mapping[int, Sql]) -> Sql:
    args = {
        key: [new.get(id(item), item) for item in value] if type(value) is list else new.get(id(value), value)
        for key, value in node.args.items()
    }
    rebuilt = type(node)(**args)
    rebuilt.comments = node.comments
    return rebuilt
