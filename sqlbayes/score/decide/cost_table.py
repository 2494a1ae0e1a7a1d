"""Reading and checking a cost table when the query runs, so that a view follows its edits.

These are the rules of `costs.matrix`, in SQL.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes
from sqlbayes.score.decide.costs import ANY_CLASS, Capacity, CostTable, heading_class
from sqlbayes.score.decide.written import Reject

ACTION, ACTUAL, COST, TIMES = map(s.column, ("action", "actual", "cost", "times"))
FIXED = s.text("")
"""The `times` of a line that nothing multiplies."""


def entries(dialect: Dialect, table: CostTable, classes: Classes) -> Query:
    """Either form of table as `action`, `actual` (a class's text, if it names one), `cost` and `times`."""
    reader = Reader(dialect)
    action = reader.level(table.action)
    times = s.coalesce(dialect.call("trim", reader.text(table.times)), FIXED) if table.times else FIXED

    def lines(actual: Sql, cost: Column) -> Query:
        values = {"action": action, "actual": actual, "cost": reader.finite_number(cost), "times": times}
        return s.select(*(s.named(v, name) for name, v in values.items()), source=table.relation.named("costs"))

    if table.actual is None:
        return s.union_all(
            [lines(dialect.exact(s.text(str(heading_class(cost.name, classes)))), cost) for cost in table.costs]
        )
    return lines(class_named(reader, table.actual, classes), table.costs[0])


def class_named(reader: Reader, actual: Column, classes: Classes) -> Sql:
    """The class that a value names, or else its own text."""
    level = reader.level(actual, classes.storage.origin, classes.texts)
    same = actual.storage is Storage.TEXT and classes.storage.origin == "text"
    return level if same else s.coalesce(level, reader.text(actual))


@dataclass(frozen=True)
class Lines:
    """A step with a row per action and multiplier, in the order of `place` (from 1), the reject action last.

    It has `action`, its `rank` (from 1), `times` in lower case, and the `costs` columns, one per class.
    """

    step: str
    costs: list[str]
    check: str
    """A step of one row, which fails if the table is invalid."""


def lines(
    pipeline: Pipeline,
    given: Query,
    classes: Classes,
    multipliers: Query,
    reject: Reject | None,
    capacity: Capacity | None = None,
) -> Lines:
    """Add the steps from `entries` to a line per action. `multipliers` lists each `name` that `times` may have."""
    dialect = pipeline.dialect
    lowered = [ACTION, ACTUAL, COST, s.named(dialect.call("lower", TIMES), "times")]
    read = pipeline.add("cost_entries", s.select(*lowered, source=s.subquery(given, "entries")))
    class_step = pipeline.add(
        "classes", s.values("classes", ["class"], ([dialect.exact(s.text(text))] for text in classes.texts))
    )
    cells = pipeline.add("cost_cells", _cells(read, class_step))
    problems = _problems(read, cells, class_step, multipliers, reject, capacity)
    check = pipeline.check("cost_check", s.function("MIN", s.column("problem")), s.subquery(problems, "problems"))

    names = [f"cost_{k}" for k in range(1, len(classes) + 1)]
    by_class = [s.or_zero(s.total(s.case((s.equal(s.column("class"), s.text(text)), COST)))) for text in classes.texts]
    last = s.column("last")
    parts: list[Query] = [
        s.select(
            s.named(s.integer(0), "last"),
            ACTION,
            TIMES,
            *map(s.named, by_class, names),
            source=s.table(cells),
            group=[ACTION, TIMES],
        )
    ]
    if reject:
        rejected = s.select(
            s.integer(1),
            reject.action,
            FIXED,
            *[reject.cost] * len(names),
            source=s.table(check),
            where=s.not_null(reject.cost),
        )
        parts.append(rejected)
    order = [last, dialect.call("by_code_point", ACTION)]
    numbered = s.select(
        s.named(s.cast(s.over(s.function("ROW_NUMBER"), order=[*order, TIMES]), "INTEGER"), "place"),
        s.named(s.cast(s.over(s.function("DENSE_RANK"), order=order), "INTEGER"), "rank"),
        ACTION,
        TIMES,
        *map(s.column, names),
        source=s.subquery(s.union_all(parts), "lines"),
    )
    return Lines(pipeline.add("cost_lines", numbered), names, check)


def _cells(read: str, classes: str) -> Query:
    """The entries that apply to each action and class: its own, or if it has none those for any class."""
    applies = s.either(s.equal(ACTUAL, s.column("class")), s.equal(ACTUAL, s.text(ANY_CLASS)))
    is_own = s.flag(s.equal(ACTUAL, s.column("class")))
    pair = [ACTION, s.column("class")]
    candidates = s.select(
        *pair,
        COST,
        TIMES,
        s.named(is_own, "own"),
        s.named(s.over(s.function("MAX", is_own), partition=pair), "has_own"),
        s.named(s.over(s.function("MAX", is_own), partition=[*pair, TIMES]), "covered"),
        source=s.table(read),
        joins=[s.join(s.table(classes))],
        where=applies,
    )
    # A line for any class that no own line covers is kept, for the check to find.
    kept = s.equal(s.column("own"), s.column("covered"))
    return s.select(s.STAR, source=s.subquery(candidates, "candidates"), where=kept)


def _problems(
    read: str, cells: str, classes: str, multipliers: Query, reject: Reject | None, capacity: Capacity | None
) -> Query:
    entries, class_ = s.table(read), s.column("class")

    def problem(template: str, values: Sequence[Sql], source: Sql, **clauses: Any) -> Query:
        first, *rest = f"The cost table is invalid: {template}".split("{}")
        pieces = [s.text(first), *(p for value, text in zip(values, rest, strict=True) for p in (value, s.text(text)))]
        return s.select(s.named(s.concat(*pieces), "problem"), source=source, **clauses)

    def beside(value: Sql, among: Query, name: str) -> exp.Join:
        return s.join(s.subquery(among, "among"), s.equal(s.column(name, "among"), value), left=True)

    line = 'the action "{}" and the class "{}"'
    size = s.subquery(s.select(s.named(s.count(), "lines"), source=entries), "size")
    actions = s.subquery(s.select(ACTION, source=entries, distinct=True), "actions")
    priced = s.subquery(s.select(s.named(ACTION, "priced"), s.named(class_, "met"), source=s.table(cells)), "pairs")
    is_met = s.every(s.equal(s.column("priced"), ACTION), s.equal(s.column("met"), class_))
    found = [
        problem("it has no lines.", [], size, where=s.equal(s.column("lines"), s.integer(0))),
        problem(
            "a line has no action or no actual.", [], entries, where=s.either(s.is_null(ACTION), s.is_null(ACTUAL))
        ),
        problem(
            '"{}" is not a class. Correct it in the lines of the action "{}".',
            [ACTUAL, ACTION],
            entries,
            joins=[beside(ACTUAL, s.select(class_, source=s.table(classes)), "class")],
            where=s.every(s.is_null(class_), s.compare(ACTUAL, "<>", s.text(ANY_CLASS))),
        ),
        problem(
            f"{line} have a cost that is missing or not a number.", [ACTION, ACTUAL], entries, where=s.is_null(COST)
        ),
        problem(
            f"{line} have more than one line. Keep one.",
            [ACTION, ACTUAL],
            entries,
            group=[ACTION, ACTUAL, TIMES],
            having=s.compare(s.count(), ">", s.integer(1)),
        ),
        problem(
            f"{line} have no line. Add one, or a line whose actual is *.",
            [ACTION, class_],
            actions,
            joins=[s.join(s.table(classes)), s.join(priced, is_met, left=True)],
            where=s.is_null(s.column("met")),
        ),
        problem(
            f'{line} have lines of their own, but none for times "{{}}", which the lines for * use. Add one.',
            [ACTION, class_, TIMES],
            s.table(cells),
            where=s.compare(s.column("own"), "<", s.column("has_own")),
        ),
        problem(
            'times "{}" is no numeric column of the scored rows. Correct it in the lines of the action "{}".',
            [TIMES, ACTION],
            entries,
            joins=[beside(TIMES, multipliers, "name")],
            where=s.every(s.is_null(s.column("name")), s.compare(TIMES, "<>", FIXED)),
        ),
    ]
    if reject:
        clash = s.every(s.equal(ACTION, reject.action), s.not_null(reject.cost))
        found.append(
            problem('the action "{}" is also the reject action. Set reject_action.', [ACTION], entries, where=clash)
        )
    if capacity and not (reject and reject.action == s.text(capacity.action)):
        limited = s.text(capacity.action)
        own = s.named(s.or_zero(s.total(s.flag(s.equal(ACTION, limited)))), "own")
        sizes = s.subquery(s.select(own, s.named(s.count(), "lines"), source=entries), "sizes")
        is_absent, is_alone = (s.equal(s.column("own"), size) for size in (s.integer(0), s.column("lines")))
        found.append(
            problem('it has no action "{}", which capacity names. Add its lines.', [limited], sizes, where=is_absent)
        )
        if not reject:
            text = 'it has no action but "{}" for the rows beyond its capacity. Add one.'
            found.append(problem(text, [limited], sizes, where=is_alone))
    return s.union_all(found)
