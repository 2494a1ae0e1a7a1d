"""Builders of sqlglot trees: the one place that quotes names and values.

Nothing here copies a node, so one node may stand in several places and must not be changed once built.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from typing import TypeAlias

from sqlglot import exp

Sql: TypeAlias = exp.Expr
Query: TypeAlias = exp.Select | exp.Union

# Parsers and planners recurse once per operand of a chain, so longer ones are nested.
_LONGEST_CHAIN = 16
_BRANCHES = 5  # Of each CASE of a search. On DuckDB that is a fifth faster than two.

NULL = exp.Null()
TRUE = exp.Boolean(this=True)
FALSE = exp.Boolean(this=False)
STAR = exp.Star()
ZERO = exp.Literal(this="0", is_string=False)
"""A term that is known to add nothing, which a sum leaves out."""
COMMENT = "comment"
"""The key of a step's or a query's `meta` that only `formatting` writes out."""
ROWS = "rows"
"""The key in the `meta` of a VALUES that says how many rows it has, where those are not nodes."""


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def column(name: str, table: str | None = None) -> Sql:
    return exp.Column(this=identifier(name), table=identifier(table) if table else None)


def all_of(table: str) -> Sql:
    """`table.*`"""
    return exp.Column(this=STAR, table=identifier(table))


def table(*parts: str, alias: str | None = None) -> exp.Table:
    """A table, from the parts of its name: catalog, schema, table, or the last of them."""
    names = dict(zip(("this", "db", "catalog"), map(identifier, reversed(parts)), strict=False))
    return exp.Table(**names, alias=exp.TableAlias(this=identifier(alias)) if alias else None)


def text(value: str) -> Sql:
    if "\0" in value:  # It would end the statement.
        pieces = [node for piece in value.split("\0") for node in (function("CHR", integer(0)), text(piece))]
        return concat(*pieces[1:])
    return exp.Literal(this=value, is_string=True)


def integer(value: int) -> Sql:
    literal = exp.Literal(this=str(int(value)), is_string=False)
    return exp.Paren(this=literal) if value < 0 else literal


def decimal(value: float) -> Sql:
    """A positive literal with no exponent, for a clause that takes no other."""
    return exp.Literal(this=f"{value:.10f}", is_string=False)


def named(value: Sql, name: str) -> Sql:
    return exp.Alias(this=value, alias=identifier(name))


def function(name: str, *arguments: Sql) -> Sql:
    """A call that is spelled the same wherever the statement runs."""
    return exp.Anonymous(this=name, expressions=list(arguments))


@cache
def _data_type(name: str) -> exp.DataType:
    return exp.DataType.build(name, dialect="duckdb")


def cast(value: Sql, type_name: str) -> Sql:
    """A cast to a type under DuckDB's name for it."""
    return exp.Cast(this=value, to=_data_type(type_name).copy())


def grouped(value: Sql) -> Sql:
    """The value in parentheses, if an operator beside it could pull it apart."""
    return exp.Paren(this=value) if isinstance(value, exp.Binary | exp.Not | exp.In) else value


def _operand(value: Sql, *binding_tighter: type[Sql]) -> Sql:
    return value if isinstance(value, binding_tighter) else grouped(value)


def _chain(operator: Callable[..., Sql], operands: Sequence[Sql]) -> Sql:
    if len(operands) > _LONGEST_CHAIN:
        size = -(-len(operands) // _LONGEST_CHAIN)
        parts = [operands[start : start + size] for start in range(0, len(operands), size)]
        operands = [grouped(_chain(operator, part)) for part in parts]
    return reduce(lambda left, right: operator(this=left, expression=right), operands)


def add(*terms: Sql) -> Sql:
    terms = tuple(term for term in terms if term is not ZERO)
    if len(terms) < 2:
        return terms[0] if terms else ZERO
    return _chain(exp.Add, [_operand(term, exp.Mul, exp.Div) for term in terms])


def subtract(left: Sql, right: Sql) -> Sql:
    return exp.Sub(this=_operand(left, exp.Mul, exp.Div), expression=_operand(right, exp.Mul, exp.Div))


def multiply(*factors: Sql) -> Sql:
    return _chain(exp.Mul, [grouped(factor) for factor in factors])


def divide(top: Sql, bottom: Sql) -> Sql:
    """Division of which at least one side is a double."""
    return exp.Div(this=grouped(top), expression=grouped(bottom), typed=True)


def remainder(value: Sql, divisor: int) -> Sql:
    return exp.Mod(this=grouped(value), expression=integer(divisor))


def concat(*pieces: Sql) -> Sql:
    return _chain(exp.DPipe, [grouped(piece) for piece in pieces])


_COMPARISONS = {"=": exp.EQ, "<>": exp.NEQ, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}


def compare(left: Sql, operator: str, right: Sql) -> Sql:
    arithmetic = (exp.Add, exp.Sub, exp.Mul, exp.Div)
    return _COMPARISONS[operator](this=_operand(left, *arithmetic), expression=_operand(right, *arithmetic))


def equal(left: Sql, right: Sql) -> Sql:
    return compare(left, "=", right)


def one_of(value: Sql, choices: Iterable[Sql]) -> Sql:
    return exp.In(this=grouped(value), expressions=list(choices))


def is_null(value: Sql) -> Sql:
    return exp.Is(this=grouped(value), expression=NULL)


def negation(condition: Sql) -> Sql:
    return exp.Not(this=grouped(condition))


def not_null(value: Sql) -> Sql:
    return exp.Is(this=grouped(value), expression=exp.Not(this=NULL))  # Older releases of sqlglot ignore `negate`.


def every(*conditions: Sql) -> Sql:
    return _chain(exp.And, [_operand(c, exp.Predicate, exp.Not) for c in conditions]) if conditions else TRUE


def either(*conditions: Sql) -> Sql:
    return _chain(exp.Or, [_operand(c, exp.Predicate, exp.Not) for c in conditions]) if conditions else FALSE


def case(*branches: tuple[Sql, Sql], otherwise: Sql | None = None, of: Sql | None = None) -> Sql:
    """`CASE [of] WHEN … THEN … [ELSE otherwise] END`"""
    if not branches:
        return NULL if otherwise is None else otherwise
    return exp.Case(this=of, ifs=[exp.If(this=when, true=then) for when, then in branches], default=otherwise)


def pick(position: Sql, choices: Iterable[Sql]) -> Sql:
    """The choice at a position that counts from 0."""
    return case(*((integer(index), choice) for index, choice in enumerate(choices)), of=position)


def bisect(value: Sql, edges: Sequence[Sql], results: Sequence[Sql]) -> Sql:
    """The result for the bin that the value is in, by nested CASEs. NULL gets the last of them."""
    if not edges:
        return results[0]
    size = -(-len(results) // _BRANCHES)
    starts = range(0, len(results), size)
    *parts, last = (bisect(value, edges[at : at + size - 1], results[at : at + size]) for at in starts)
    return case(*zip((compare(value, "<", edges[at - 1]) for at in starts[1:]), parts, strict=True), otherwise=last)


def flag(condition: Sql) -> Sql:
    """1 where the condition holds, else 0."""
    return case((condition, integer(1)), otherwise=integer(0))


def coalesce(*values: Sql) -> Sql:
    return function("COALESCE", *values)


def or_zero(value: Sql) -> Sql:
    return coalesce(value, integer(0))


def unguarded(value: Sql) -> Sql:
    """The first choice of a COALESCE that ends in 0, as `or_zero` makes. Any other value stays as it is."""
    is_guarded = isinstance(value, exp.Anonymous) and value.this == "COALESCE" and value.expressions[-1] == integer(0)
    return value.expressions[0] if is_guarded else value


def count(value: Sql = STAR) -> Sql:
    return function("COUNT", value)


def count_distinct(value: Sql) -> Sql:
    return exp.Count(this=exp.Distinct(expressions=[value]))


def total(value: Sql) -> Sql:
    return function("SUM", value)


def descending(value: Sql) -> Sql:
    return exp.Ordered(this=value, desc=True)


def _order(keys: Sequence[Sql]) -> exp.Order | None:
    """Each key has a direction, as a connection may change the default. None may mix NULL with values."""
    directed = [key if isinstance(key, exp.Ordered) else exp.Ordered(this=key, desc=False) for key in keys]
    return exp.Order(expressions=directed) if keys else None


def over(call: Sql, *, partition: Sequence[Sql] = (), order: Sequence[Sql] = ()) -> Sql:
    return exp.Window(this=call, partition_by=list(partition), order=_order(order), over="OVER")


def running_total(value: Sql, *, partition: Sequence[Sql], order: Sequence[Sql]) -> Sql:
    """The sum up to and including each row, for an order without ties."""
    frame = exp.WindowSpec(kind="ROWS", start="UNBOUNDED", start_side="PRECEDING", end="CURRENT ROW")
    return exp.Window(this=total(value), partition_by=list(partition), order=_order(order), spec=frame, over="OVER")


def subquery(query: Sql, alias: str | None = None) -> Sql:
    return exp.Subquery(this=query, alias=exp.TableAlias(this=identifier(alias)) if alias else None)


def join(source: Sql, on: Sql | None = None, *, left: bool = False) -> exp.Join:
    """An inner or left join, or without a condition a cross join."""
    if on is None:
        return exp.Join(this=source, kind="CROSS")
    return exp.Join(this=source, on=on, side="LEFT" if left else None)


def select(
    *columns: Sql,
    source: Sql | None = None,
    joins: Sequence[exp.Join] = (),
    where: Sql | None = None,
    group: Sequence[Sql] = (),
    having: Sql | None = None,
    order: Sequence[Sql] = (),
    limit: int | None = None,
    distinct: bool = False,
) -> exp.Select:
    return exp.Select(
        expressions=list(columns),
        distinct=exp.Distinct() if distinct else None,
        from_=None if source is None else exp.From(this=source),
        joins=list(joins),
        where=None if where is None else exp.Where(this=where),
        group=exp.Group(expressions=list(group)) if group else None,
        having=None if having is None else exp.Having(this=having),
        order=_order(order),
        limit=None if limit is None else exp.Limit(expression=integer(limit)),
    )


def union_all(queries: Sequence[Query], *, by_name: bool = False) -> Query:
    return reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=False, by_name=by_name), queries)


def fenced(query: exp.Select) -> exp.Select:
    """The query with `OFFSET 0`, which keeps a planner from copying its expressions into each of their uses."""
    query.set("offset", exp.Offset(expression=integer(0)))
    return query


def values(alias: str, names: Sequence[str], rows: Iterable[Sequence[Sql]]) -> exp.Select:
    """A query that gives these rows, of which there is at least one."""
    heading = exp.TableAlias(this=identifier(alias), columns=[identifier(name) for name in names])
    tuples = [exp.Tuple(expressions=list(row)) for row in rows]
    return select(STAR, source=exp.Values(expressions=tuples, alias=heading))
