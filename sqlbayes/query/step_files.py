"""The files of sql/steps, each a list of steps for a WITH clause: reading them, and translating them to a dialect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import resources

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify_columns import qualify_columns
from sqlglot.schema import MappingSchema

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.syntax import Query, Sql

_HEADING = re.compile(r"((?:^--.*\n)*)^(\w+) AS \(", re.MULTILINE)
_OPERATIONS: dict[type[Sql], str] = {exp.Ln: "ln", exp.Sign: "sign", exp.Floor: "floor"}


@cache
def text(file: str) -> str:
    return resources.files("sqlbayes.sql").joinpath(f"steps/{file}.sql").read_text(encoding="utf-8").strip()


@cache
def bodies(file: str) -> list[tuple[str, str]]:
    """Each step's name, and its query as it is written."""
    _, *parts = _HEADING.split(text(file))
    return [(name, rest[: rest.rindex(")")]) for name, rest in zip(parts[1::3], parts[2::3], strict=True)]


def parsed(file: str, integers: Mapping[str, int]) -> Iterator[tuple[str, Query, str]]:
    """Each step's name, query and comment. `integers` fill the file's placeholders, such as `:pivot`."""
    comments = {name: " ".join(lines.replace("--", "").split()) for lines, name in _HEADING.findall(text(file))}
    tree = sqlglot.parse_one(f"WITH {text(file)} SELECT 1")
    for placeholder in list(tree.find_all(exp.Placeholder)):
        placeholder.replace(s.integer(integers[placeholder.name]))
    for step in tree.args["with_"].expressions:
        yield step.alias, step.this.pop(), comments[step.alias].replace("'", "’")


def translated(query: Query, dialect: Dialect, names: Mapping[str, str], columns: Mapping[str, Sequence[str]]) -> Query:
    """A parsed step, in the dialect. For each step that it reads, give its name in the query and its columns."""
    if dialect.qualifies_columns:
        schema = MappingSchema({step: dict.fromkeys(own, "UNKNOWN") for step, own in columns.items()})
        qualify_columns(query, schema, expand_alias_refs=False)
        for union in list(query.find_all(exp.Union)):  # The names that sqlglot gives a later branch may repeat.
            for column, name in zip(union.expression.expressions, union.named_selects, strict=True):
                column.replace(s.named(column.unalias().copy(), name))
    for node in reversed(list(query.dfs())):
        node.comments = None
        if isinstance(node, exp.Identifier):
            node.set("quoted", True)
        elif isinstance(node, exp.Div):
            node.set("typed", True)  # One side is always a double.
        elif isinstance(node, exp.Table) and names[node.name] != node.name:
            node.replace(s.table(names[node.name], alias=node.alias_or_name))
        elif (spelled := _spelled(dialect, node)) is not None:
            node.replace(spelled)
    return query


def _spelled(dialect: Dialect, node: Sql) -> Sql | None:
    """The dialect's own form of a node that sqlglot would translate wrongly."""
    if isinstance(node, exp.Literal) and node.is_number and not node.is_int:
        return dialect.number(float(node.this))
    if isinstance(node, exp.Coalesce) and _is_join_key(node):
        return s.column(node.this.name, node.this.table)  # No step has a full join, so the left side has the key.
    if isinstance(node, exp.Least | exp.Greatest):
        extreme = dialect.least if isinstance(node, exp.Least) else dialect.greatest
        return extreme(node.this, *node.expressions)
    return dialect.call(_OPERATIONS[type(node)], node.this) if type(node) in _OPERATIONS else None


def _is_join_key(node: exp.Coalesce) -> bool:
    """sqlglot turns a column of `USING` into a COALESCE of that column from each side."""
    return all(isinstance(own, exp.Column) and own.name == node.this.name for own in (node.this, *node.expressions))
