"""A query laid out for people: a step, a clause or a column to a line, with each step's comment.

sqlglot's own layout takes three times the lines. Text is never indented once written, as a value may span lines.
"""

import re
import uuid
from collections.abc import Callable, Iterator

from sqlglot import exp

from sqlbayes.query.syntax import COMMENT, Sql

_WIDTH = 110
_MARK = f"mark_{uuid.uuid4().hex}"  # No name or value of a user's holds this.
# Some clients pair quotes, split at semicolons or fill in variables even within a comment, so those are replaced.
_UNFIT_IN_COMMENTS = r"[^\w .,()|=*/+:×−½²⁻’-]|:(?! )|\*/|/\*"
_SHORT_DOUBLE = re.compile(r"'?(-?[0-9.]{3,16})(?:e0|D|::FLOAT8|'::DOUBLE)")
_MATERIALIZED = {True: "MATERIALIZED ", False: "NOT MATERIALIZED ", None: ""}


def formatted(query: Sql, flat: Callable[[Sql], str]) -> str:
    """`flat` writes a node on one line."""
    _simplify_bounds(query)
    heading = _comment(query).lstrip()
    return (heading and f"{heading}\n") + _Layout(flat).query(query, "")


def _simplify_bounds(query: Sql) -> None:
    """Write `x < 5.5` for `x < 5.5::FLOAT8`. A decimal of up to 15 digits converts to the same double."""
    for comparison in list(query.find_all(exp.LT, exp.LTE, exp.GT, exp.GTE)):
        bound = comparison.expression
        if isinstance(bound, exp.Var) and (short := _SHORT_DOUBLE.fullmatch(bound.name)):
            comparison.set("expression", exp.Var(this=short[1]))


def _comment(node: Sql) -> str:
    text = node.meta.get(COMMENT)
    return f"  -- {re.sub(_UNFIT_IN_COMMENTS, '_', text)}" if text else ""


def _operands(node: Sql, operator: type[Sql]) -> Iterator[Sql]:
    later = []
    while isinstance(node, operator):
        later.append(node.expression)
        node = node.this
    yield from (node, *reversed(later))


class _Layout:
    def __init__(self, flat: Callable[[Sql], str]) -> None:
        self._flat = flat

    def query(self, query: Sql, indent: str) -> str:
        steps = [
            self._step(step, indent) for step in (query.args["with_"].expressions if query.args.get("with_") else ())
        ]
        recursive = "RECURSIVE " if steps and query.args["with_"].args.get("recursive") else ""
        opening = f"WITH {recursive}{', '.join(steps)}\n{indent}" if steps else ""
        if isinstance(query, exp.Union):
            return opening + f"\n{indent}UNION ALL\n{indent}".join(
                self.query(q, indent) for q in _operands(query, exp.Union)
            )
        return opening + self._select(query, indent) if isinstance(query, exp.Select) else self._flat(query)

    def _step(self, step: exp.CTE, indent: str) -> str:
        inner, comment = f"{indent}  ", _comment(step)
        opening = f"{self._flat(step.args['alias'].this)} AS {_MATERIALIZED[step.args.get('materialized')]}("
        body = self.query(step.this, inner)
        if not comment and "\n" not in body and len(indent + opening + body) < _WIDTH:
            return f"{opening}{body})"
        return f"{opening}{comment}\n{inner}{body}\n{indent})"

    def _select(self, select: exp.Select, indent: str) -> str:
        # The dialect writes what comes before the columns and after the clauses, such as hints and limits.
        ends = {name: select.args.get(name) for name in ("distinct", "hint", "limit", "offset")}
        start, end = self._flat(exp.Select(expressions=[exp.Var(this=_MARK)], **ends)).split(_MARK)
        columns = [self._value(column, f"{indent}  ") for column in select.expressions]
        source = [f"FROM {self._source(select.args['from_'].this, indent)}"] if select.args.get("from_") else []
        others = [*select.args.get("joins", ()), *map(select.args.get, ("where", "group", "having", "order"))]
        clauses = [*source, *(self._flat(clause) for clause in others if clause)]
        if len(columns) == 1 or len(indent + start + ", ".join(columns)) <= _WIDTH:
            listed = start + ", ".join(columns)
            if len(clauses) == 1 and (columns == ["*"] or len(indent + listed + clauses[0]) < _WIDTH):
                return f"{listed} {clauses[0]}{end}"
        else:
            listed = start + f",\n{indent}  ".join(columns)
        return f"\n{indent}".join([listed, *clauses]) + end

    def _source(self, source: Sql, indent: str) -> str:
        inner = f"{indent}  "
        if isinstance(source, exp.Values):  # Each dialect has its own form, in which a row opens with a parenthesis.
            rows = (row.expressions for row in source.expressions)
            marked = [exp.Tuple(expressions=[exp.Var(this=_MARK + self._flat(first)), *rest]) for first, *rest in rows]
            clause = exp.From(this=exp.Values(expressions=marked, alias=source.args["alias"]))
            text = self._flat(clause).removeprefix("FROM ")  # BigQuery's form is written only after FROM.
            found = re.search(rf"(\w*\(){_MARK}", text)
            if found:  # Plain replacements, as a pattern takes seconds over a large table.
                text = text.replace(f" {found[0]}", found[0]).replace(found[0], f"\n{inner}{found[1]}")
            return text.replace(_MARK, "")
        text = self._flat(source)
        if len(text) > _WIDTH and isinstance(source, exp.Subquery) and isinstance(source.this, exp.Query):
            alias = f" AS {self._flat(source.args['alias'].this)}" if source.args.get("alias") else ""
            return f"(\n{inner}{self.query(source.this, inner)}\n{indent}){alias}"
        return text

    def _value(self, value: Sql, indent: str) -> str:
        text, inner = self._flat(value), f"{indent}  "
        if len(indent + text) <= _WIDTH:
            return text
        if isinstance(value, exp.Alias):
            return self._flat(exp.Alias(this=exp.Var(this=self._value(value.this, indent)), alias=value.args["alias"]))
        if isinstance(value, exp.Paren):
            return f"({self._value(value.this, indent)})"
        if isinstance(value, exp.Add):
            return f"\n{inner}+ ".join(self._value(term, inner) for term in _operands(value, exp.Add))
        if isinstance(value, exp.Mul):
            return " * ".join(self._value(factor, indent) for factor in _operands(value, exp.Mul))
        if isinstance(value, exp.Case):
            lines = [f"WHEN {self._flat(own.this)} THEN {self._flat(own.args['true'])}" for own in value.args["ifs"]]
            lines += [f"ELSE {self._flat(value.args['default'])}"] if value.args.get("default") else []
            opening = f"CASE {self._flat(value.this)}\n{inner}" if value.this else "CASE "
            return opening + f"\n{inner}".join(lines) + " END"
        return text
