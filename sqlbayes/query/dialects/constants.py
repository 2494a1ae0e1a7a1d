"""A table of constants in a query. A node for each cell of a large one would take gigabytes, so that is text."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sqlglot import exp

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects.base import Dialect, verbatim
from sqlbayes.query.syntax import Sql

_MAX_NODES = 5_000
_NEEDS_NO_ESCAPE = re.compile(r"[\w .,/=+()-]*")
_MARK = "\0"  # No name holds it.


def table(dialect: Dialect, texts: Mapping[str, Sequence[str]], numbers: Mapping[str, Sequence[float]]) -> exp.Select:
    """A query that gives these columns, which have at least one row."""
    names, size = [*texts, *numbers], len(next(iter(texts.values())))
    if size * len(names) <= _MAX_NODES or len(names) == 1:
        nodes: list[Iterator[Sql]] = [map(s.text, own) for own in texts.values()]
        nodes += (map(dialect.number, own) for own in numbers.values())
        return s.values("cells", names, zip(*nodes, strict=True))

    def literal(text: str) -> str:
        return f"'{text}'" if _NEEDS_NO_ESCAPE.fullmatch(text) else dialect.render(s.text(text))

    cells = [*(map(literal, own) for own in texts.values()), *(map(dialect.digits, own) for own in numbers.values())]
    rows, (between_rows, template) = zip(*cells, strict=True), _forms(dialect, names)
    *first, last = next(rows)
    # The tree has one row, whose last cell goes on to hold all the others.
    rest = between_rows.join([last, *(template % row for row in rows)])
    query = s.values("cells", names, [[*map(verbatim, first), verbatim(rest)]])
    query.args["from_"].this.meta[s.ROWS] = size
    return query


def _forms(dialect: Dialect, names: Sequence[str]) -> tuple[str, str]:
    """What the dialect writes between two rows, and a row as a template."""
    sample = dialect.render(s.values("cells", names, [[verbatim(_MARK)] * len(names)] * 2))
    *between_cells, between_rows = sample.split(_MARK)[1 : len(names) + 1]
    template = "%s".join(["", *(text.replace("%", "%%") for text in between_cells), ""])
    return re.sub(r" ?(\w*\()$", r"\n    \1", between_rows), template
