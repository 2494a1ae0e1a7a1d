"""A dialect: how one engine spells the operations that standard SQL leaves open, and what it can hold."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import sqlglot
from sqlglot import exp
from sqlglot.generator import Generator

from sqlbayes.errors import Error, warn
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import letters
from sqlbayes.query.formatting import formatted
from sqlbayes.query.syntax import ROWS, Sql

Spellings: TypeAlias = Mapping[type[Sql], Callable[[Generator, Any], str | None]]
"""By the type of a node, what gives its SQL, or None where sqlglot writes it well."""

_MEASURES: dict[str, Callable[[str, Sql], int]] = {
    "characters": lambda sql, _: len(sql),
    "bytes": lambda sql, _: len(sql.encode()),
    "rows": lambda _, tree: max((v.meta.get(ROWS, len(v.expressions)) for v in tree.find_all(exp.Values)), default=0),
}

# Templates whose numbered holes take SQL. Each gives one self-contained value, unless it says otherwise.
STANDARD = {
    "abs": "ABS({0})",
    "exp": "EXP({0})",  # Of a number that is at most 0; it must not fail on underflow.
    "ln": "LN({0})",
    "floor": "FLOOR({0})",
    "sign": "SIGN({0})",
    "square": "({0} * {0})",
    "not_tiny": "{0}",  # The number, or zero if it is so small that the engine would refuse its square.
    "greatest": "GREATEST({0})",
    "least": "LEAST({0})",
    "lower": "LOWER({0})",
    "trim": "TRIM({0})",
    "composed": "{0}",  # In Unicode's form NFC, if the engine has that.
    "one_case": f"LOWER({letters.CONTEXT_FREE.format('{0}')})",  # In lower case, letter by letter.
    "unpadded": "TRIM({0})",  # Without outer white space of any sort that the engine can name.
    "by_code_point": "{0}",  # Text, as a key that sorts by code point.
    "digest": "MD5({0})",  # A short key that stands for a text.
    # Of a value of any type. It is NULL for blank text, and may fail on other text that is no number.
    "any_number": "CASE WHEN TRIM(CAST({0} AS VARCHAR)) <> '' THEN CAST({0} AS DOUBLE PRECISION) END",
    # A query of the rows of {0}, with the column {1} as blank text if they lack it.
    "with_column": (
        'SELECT * FROM (SELECT *, 1 AS "_same" FROM {0}) AS "listed" '
        'NATURAL LEFT JOIN (SELECT 1 AS "_same", \'\' AS {1}) AS "blank"'
    ),
    "infinity": "CAST('Infinity' AS DOUBLE)",
    "nan": "CAST('NaN' AS DOUBLE)",
    "only_list": "MAX(CASE WHEN {1} THEN {0} END)",  # An aggregate: the list {0} of the one row that meets {1}.
    "row_number": "ROW_NUMBER() OVER ()",
    "random": "RANDOM()",  # From 0 to 1.
    "trim_start": "TRIM(LEADING {1} FROM {0})",  # The text without any of these characters at its start.
    "time_text": "CAST({0} AS VARCHAR)",  # Of any value. That of a time is ISO's, with an offset if it has a zone.
    "has_hour": "(CAST({0} AS VARCHAR) LIKE '%:%')",  # Of a time of any type.
    # A key of an ORDER BY that has no NULL. sqlglot would say where those go, which BigQuery refuses in a window.
    "ascending": "{0} ASC",
    "descending": "{0} DESC",
    "today": "CURRENT_DATE",
    "now": "CURRENT_TIMESTAMP",  # With a zone.
    "date_of": "CAST({0} AS DATE)",  # Of a timestamp without a zone.
}


def escaped_names(quote: str, escapes: Mapping[str, str]) -> Spellings:
    """For a dialect in whose names a backslash escapes. Older releases of sqlglot let such a name end its quotes."""
    table = str.maketrans({"\\": "\\\\", **escapes})

    def spell(_: Generator, identifier: exp.Identifier) -> str | None:
        escaped = identifier.name.translate(table)
        return None if escaped == identifier.name else f"{quote}{escaped}{quote}"

    return {exp.Identifier: spell}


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


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    """`characters`, `bytes`, or the `rows` of one VALUES."""
    where: str
    """What it applies to, as in `in a view`."""

    def measure(self, sql: str, tree: Sql) -> int:
        return _MEASURES[self.unit](sql, tree)


def verbatim(sql: str) -> Sql:
    """SQL that is already rendered."""
    return exp.Var(this=sql)


def shortest_text(forms: Iterable[str], double: str, whole: str, text: str) -> str:
    """A template of `fraction_text`: the first form that reads back as the number, in an engine with these types."""
    *shorter, last = forms
    exact = " ".join(f"WHEN CAST({form} AS {double}) = {{0}} THEN {form}" for form in shorter)
    is_long = "ABS({0}) >= 1e15 AND ABS({0}) < 1e16 AND {0} = FLOOR({0})"  # Python writes these with no exponent.
    return f"CASE WHEN {is_long} THEN CAST(CAST({{0}} AS {whole}) AS {text}) || '.0' {exact} ELSE {last} END"


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise Error(f"The number {value} cannot be written into a query. Check the model and the costs.")
    return float(value)


AS_BUILT: Spellings = {exp.Select: lambda generator, select: generator.select_sql(select)}
"""Spellings that skip sqlglot's rewriting of queries, which cannot see into what is `verbatim`."""


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    operations: Mapping[str, str]
    double: str = "{}"
    """The template that makes a double of a literal such as `1.5`."""
    needs_exponent: bool = False
    """Whether a literal is a double only if it has an exponent, and is otherwise a decimal."""
    exact_collation: str | None = None
    """The collation that every text needs, where a column's cannot be seen and a connection may set its own."""
    guards_slowly: bool = False
    """Whether a COALESCE costs so much more than arithmetic that a sum is first tried without those of its terms."""
    fence: bool = False
    """Whether each step needs `OFFSET 0`, lest the planner copy its expressions into every later use."""
    longest_stage: int | None = None
    """How many characters of steps may be compiled as one, before the hint `end_stage` must part them."""
    max_columns: int = 20_000
    max_aggregates: int = 20_000
    """In one query, where several narrower ones are faster."""
    max_joins: int = 48
    """How many tables one step looks up."""
    max_scans: int = 40
    """Up to this many columns are counted by a scan each; more are unpivoted, `widest_unpivot` to a scan."""
    widest_unpivot: int = 20_000
    longest_name: int | None = None
    """In bytes."""
    limits: Sequence[Limit] = ()
    """On an exported query. The first that is exceeded is named."""
    unfit_in_names: str = "\0"
    """A pattern of what a column's name cannot hold."""
    keeps_order: bool = False
    """Whether a table's rows come in the same order at each reading."""
    indexes_constants: bool = False
    """Whether an item of a long constant list is found faster than by a join."""
    joins_words: bool = False
    """Whether `each_item` and `each_distinct` are joined, as rows with a `value`, and not selected."""
    hints_materialized: bool = False
    """Whether a step can be marked `MATERIALIZED`, or `NOT MATERIALIZED`."""
    keeps_recursive_steps: bool = False
    """Whether a recursive step is the only one that is not computed again for each reader."""
    qualifies_columns: bool = True
    """Whether the files of sql/ must name each column's step, as `USING` or a bare name may mean something else."""
    lookup_prefix: str = ""
    """Starts the names of a lookup's columns, where a join would rename a source's of the same name."""
    tables_hide_columns: bool = False
    """Whether a bare name means a table of the query before it means a column."""
    capital_columns: bool = False
    """Whether a column that was made without quotes must be named in capitals."""
    unquoted: Callable[[str], str] = str
    """The name that one without quotes stands for."""
    name_quote: str | None = None
    """What stands around a name, if not what sqlglot would put there."""
    spellings: Spellings = field(default_factory=dict)
    """How to write the nodes that sqlglot would write wrongly for our purpose."""

    def _new_generator(self) -> Generator:
        dialect = sqlglot.Dialect.get_or_raise(self.name)  # A new instance.
        if self.name_quote:
            dialect.IDENTIFIER_START = dialect.IDENTIFIER_END = self.name_quote
        return dialect.generator()

    @property
    def widest_aggregation(self) -> int:
        """How many aggregates one query is given."""
        return min(self.max_columns, self.max_aggregates)

    @cached_property
    def _generator(self) -> Generator:
        return self._new_generator()

    def can(self, operation: str) -> bool:
        return operation in self.operations

    def call(self, operation: str, *arguments: Sql | Sequence[Sql]) -> Sql:
        """An operation on some values. A sequence fills its hole as a list with commas."""
        if operation not in self.operations:
            raise Error(
                f"The {self.name} dialect cannot express {operation}. "
                "Do without it, or score on DuckDB, PostgreSQL or Spark."
            )

        def render(value: Sql) -> str:
            return self._generator.sql(respelled(value, self.spellings, self._generator))

        holes = [
            ", ".join(map(render, argument)) if isinstance(argument, Sequence) else render(s.grouped(argument))
            for argument in arguments
        ]
        return verbatim(self.operations[operation].format(*holes))

    def exact(self, text: Sql) -> Sql:
        """The text, which then equals only itself and sorts by code point under any connection's settings."""
        if self.exact_collation is None or isinstance(text, exp.Collate):
            return text
        return exp.Collate(this=s.grouped(text), expression=s.identifier(self.exact_collation))

    def number(self, value: float) -> Sql:
        """A constant that the engine reads as exactly this double, never as a decimal."""
        return verbatim(self.digits(value))

    def digits(self, value: float) -> str:
        shortest = repr(_finite(value))
        return self.double.format(f"{shortest}e0" if self.needs_exponent and "e" not in shortest else shortest)

    def numbers(self, values: Sequence[float]) -> Sql:
        """A constant list of doubles."""
        if self.can("parse_numbers"):
            return self.call("parse_numbers", s.text(f"[{', '.join(map(repr, map(_finite, values)))}]"))
        return self.call("array", [self.number(value) for value in values])

    def greatest(self, *values: Sql) -> Sql:
        return self._extreme("greatest", values)

    def least(self, *values: Sql) -> Sql:
        return self._extreme("least", values)

    def _extreme(self, operation: str, values: Sequence[Sql], most: int = 100) -> Sql:
        if len(values) > most:
            values = [self._extreme(operation, values[i : i + most]) for i in range(0, len(values), most)]
        return values[0] if len(values) == 1 else self.call(operation, values)

    def warn_of_limits(self, sql: str, tree: Sql, remedy: str) -> None:
        """Warn if the engine's documentation rules out this query, given as text and as a tree."""
        for limit in self.limits:
            if (size := limit.measure(sql, tree)) > limit.most:
                allowed = f"{self.name} allows {limit.most:,} {limit.where}"
                warn(f"The query has {size:,} {limit.unit}, and {allowed}. {remedy}")
                return

    def render(self, tree: Sql, *, pretty: bool = False) -> str:
        generator = self._new_generator()

        def flat(node: Sql) -> str:
            return generator.generate(respelled(node, self.spellings, generator), copy=False)

        return formatted(tree, flat) if pretty else flat(tree)
