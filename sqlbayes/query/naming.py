"""Names: those of the steps and columns that a query adds, and that of a table as a user writes it."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import sqlglot
from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from sqlbayes.errors import Error, quoted
from sqlbayes.query.dialects import Dialect

Name: TypeAlias = tuple[str, ...]
"""The parts of a table's name, without quotes."""

_NAME_PART = r'\s*(?:"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|([^."`\s](?:[^."`]*[^."`\s])?))\s*'
_WORD = r'(?:"(?:[^"]|"")+"|`(?:[^`]|``)+`|\w+)'
_DOTTED = rf"{_WORD}(?:\.{_WORD})*"


def plain(name: str) -> str:
    """A short name for reading, which any engine accepts."""
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40] or "x"


class Names:
    """Hands out names that differ from each other and from those taken, in any letter case."""

    def __init__(self, taken: Iterable[str] = (), prefix: str = "") -> None:
        self._taken = {name.lower() for name in taken}
        self._prefix = prefix
        self._last: dict[str, int] = {}

    def exact(self, wanted: str) -> str:
        name, number = wanted, self._last.get(wanted, 1)
        while name.lower() in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._last[wanted] = number
        self._taken.add(name.lower())
        return name

    def like(self, *words: str) -> str:
        return self.exact(self._prefix + plain("_".join(words)))


def name_words(name: str) -> list[str]:
    """The words of a column's name, in lower case: `customerID` and `customer_id` have the same two."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower()) or [""]


def is_named_as_identifier(name: str) -> bool:
    return name_words(name)[-1] in ("id", "key", "uuid")


def may_name_identifiers(name: str) -> bool:
    """The same, or a weaker sign, as in `id_customer`, `invoice_no` or `zip_code`."""
    words = name_words(name)
    return is_named_as_identifier(name) or words[0] == "id" or words[-1] in ("pk", "no", "nr", "number", "code")


def parse_name(name: object, dialect: Dialect) -> Name:
    """`churn`, `ml.churn` or `"shop"."ml"."churn"`, as its parts."""
    if not isinstance(name, str) or not re.fullmatch(rf"{_NAME_PART}(\.{_NAME_PART}){{0,2}}", name):
        raise Error(f'{quoted(name)} is not a name. Write it as table, schema.table or "catalog"."schema"."table".')
    parts = tuple(
        double.replace('""', '"') or back.replace("``", "`") or dialect.unquoted(bare)
        for double, back, bare in re.findall(_NAME_PART, name)
    )
    if dialect.longest_name and any(len(part.encode()) > dialect.longest_name for part in parts):
        raise Error(f"The name {quoted(name)} is over {dialect.longest_name} bytes long. Choose a shorter one.")
    return parts


def shown(name: Name) -> str:
    """A name as `parse_name` reads it back."""
    return ".".join(p if re.fullmatch(r"[a-z_][a-z0-9_]*", p) else '"' + p.replace('"', '""') + '"' for p in name)


def tables_in(sql: str, dialect: Dialect) -> list[Name]:
    """The names that a statement reads rows by: of tables, views and table macros, and those given to such macros."""
    try:
        tree = sqlglot.parse_one(sql, dialect.name, error_level=sqlglot.ErrorLevel.IMMEDIATE)
    except (sqlglot.errors.SqlglotError, RecursionError):
        tree = None
    if tree is None or isinstance(tree, exp.Command):  # Any name in it may then be a table's.
        return [name for text in re.findall(_DOTTED, sql) for name in _as_name(text, dialect)]
    steps = {(step.alias.lower(),) for step in tree.find_all(exp.CTE) if not _reads_its_own_name(step)}
    found: list[Name] = []
    for table in tree.find_all(exp.Table):
        found.append(tuple(p.name if p.args.get("quoted") else dialect.unquoted(p.name) for p in table.parts))
        for text in (literal.name for literal in table.find_all(exp.Literal) if literal.is_string):
            found += tables_in(text, dialect) if re.search(r"(?i)\bfrom\s", text) else _as_name(text, dialect)
    return [name for name in found if name and tuple(map(str.lower, name)) not in steps]


def texts_in(sql: str, dialect: Dialect) -> set[str]:
    """The texts and names in a statement that may be paths of files, also in a query that it holds as text."""
    try:
        tokens = sqlglot.tokenize(sql, dialect.name)
    except sqlglot.errors.TokenError:
        return set()
    texts = {token.text for token in tokens if token.token_type in (TokenType.STRING, TokenType.IDENTIFIER)}
    inner = (texts_in(text, dialect) for text in texts if re.search(r"(?i)\bfrom\s", text))
    return {text for text in texts.union(*inner, re.findall(r"\w+(?:\.\w+)+", sql)) if text and "\0" not in text}


def _reads_its_own_name(step: exp.CTE) -> bool:
    return any(table.name.lower() == step.alias.lower() for table in step.find_all(exp.Table))


def _as_name(text: str, dialect: Dialect) -> list[Name]:
    try:
        return [parse_name(text, dialect)]
    except Error:
        return []
