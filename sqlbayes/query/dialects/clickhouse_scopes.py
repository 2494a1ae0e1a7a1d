"""Queries rewritten so that ClickHouse reads them as standard SQL does.

There, an alias hides a column of the same name throughout its query, and a left join fills in zeros. Settings
would change both, but also the meaning of the user's own query or view within ours.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from sqlglot import exp

from sqlbayes.query import syntax as s
from sqlbayes.query.syntax import Sql

PAIR, TRIPLE = "_bayes_pair", "_bayes_triple"
"""The names of an unpivoted tuple, whose fields become columns."""
_FIELDS = {PAIR: ("position", "value"), TRIPLE: ("position", "value", "other")}
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|(?:"(?:[^"\\]|\\.|"")*"\.?)+""", re.DOTALL)


def with_standard_meaning(tree: Sql, render: Callable[[Sql], str]) -> Sql:
    tree = tree.copy()
    steps = {step.alias: step.this for step in tree.find_all(exp.CTE)}
    for join in list(tree.find_all(exp.Join)):
        if join.side == "LEFT" and (names := _column_names(join.this, steps)):
            nullable = (s.named(s.function("toNullable", s.column(name)), name) for name in names)
            join.set("this", s.subquery(s.select(*nullable, source=join.this), join.this.alias_or_name))
    for select in list(tree.find_all(exp.Select)):
        _separate_aliases(select, render)
    return tree


def _column_names(rows: Sql, steps: Mapping[str, Sql]) -> list[str]:
    """Those of a step or a subquery. There are none for written values and held tables, which are nullable."""
    if isinstance(rows, exp.Table):
        return _column_names(steps[rows.name], steps) if rows.name in steps and not rows.db else []
    if isinstance(rows, exp.Subquery | exp.Union):
        return _column_names(rows.this, steps)
    if not isinstance(rows, exp.Select):
        return []
    names: list[str] = []
    for item in rows.expressions:
        if not item.is_star:
            names += _output_names(item)
        elif carried := _column_names(rows.args["from_"].this, steps):
            names += carried
        else:
            return []
    return names if all(names) else []


def _tuple_name(item: Sql) -> str | None:
    return next((name for name in _FIELDS if isinstance(item, exp.Var) and item.name.endswith(f" AS {name}")), None)


def _output_names(item: Sql) -> tuple[str, ...]:
    if name := _tuple_name(item):
        return _FIELDS[name]
    return (item.output_name if isinstance(item, exp.Alias | exp.Column) and not item.is_star else "",)


def _hiding_aliases(select: exp.Select, render: Callable[[Sql], str]) -> set[str]:
    """The aliases that have the name of a column which another part of the query reads."""

    def read_by(part: Sql | None) -> set[str]:
        return set(_TOKEN.findall(render(part))) if part else set()

    own = {item.alias: read_by(item.this) for item in select.expressions if isinstance(item, exp.Alias)}
    others = [item for item in select.expressions if not isinstance(item, exp.Alias)]
    others += [select.args.get("where"), select.args.get("having")]
    others += [join.args.get("on") for join in select.args.get("joins") or ()]
    readers = Counter(name for names in (*own.values(), *map(read_by, others)) for name in names)
    grouped = read_by(select.args.get("group"))

    def hides(alias: str) -> bool:
        name = render(s.identifier(alias))
        return (readers[name] > 1 or name in grouped) if name in own[alias] else readers[name] > 0

    return set(filter(hides, own))


def _separate_aliases(select: exp.Select, render: Callable[[Sql], str]) -> None:
    """Compute the columns under other names in a subquery, and give them their own names outside it."""
    for item in select.expressions:
        if isinstance(item, exp.Column) and item.table and not item.is_star:  # The table would be part of its name.
            item.replace(s.named(item.copy(), item.name))
    if not all(name for item in select.expressions for name in _output_names(item)):
        return
    inner_names = {name: f"_bayes_as_{place}" for place, name in enumerate(sorted(_hiding_aliases(select, render)))}
    if not inner_names and not any(map(_tuple_name, select.expressions)):
        return
    columns: list[Sql] = []
    for item in select.expressions:
        if whole := _tuple_name(item):
            columns += (s.named(exp.Var(this=f"{whole}.{n}"), name) for n, name in enumerate(_FIELDS[whole], 1))
        elif item.alias in inner_names:
            columns.append(s.named(s.column(inner_names[item.alias]), item.alias))
            item.set("alias", s.identifier(inner_names[item.alias]))
        else:
            columns.append(s.column(item.output_name))
    for key in select.args["order"].expressions if select.args.get("order") else ():
        if isinstance(key.this, exp.Column) and not key.this.table and key.this.name in inner_names:
            key.set("this", s.column(inner_names[key.this.name]))
    steps = select.args.pop("with_", None)
    select.args = s.select(*columns, source=s.subquery(exp.Select(**select.args), "renamed")).args
    select.set("with_", steps)
