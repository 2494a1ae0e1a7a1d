"""A model's own DuckDB macro: `predict`, for tables whose columns are known only when it is called.

The macro hands its query to `query()` as text, with the arguments spliced in. So no column can be mistaken for an
argument, and DuckDB 1.4, which cannot reopen a macro of many steps, can store it.
"""

import re
import uuid
from dataclasses import replace

from sqlbayes.errors import listed
from sqlbayes.model import layout
from sqlbayes.model.spec import Fitted
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import verbatim
from sqlbayes.query.dialects.duckdb import DUCKDB
from sqlbayes.query.pipeline import MACRO_PREFIX, Pipeline
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.query.values import Classes, aliases
from sqlbayes.score import base_rates, predict
from sqlbayes.score.decide import cost_table
from sqlbayes.score.decide.cost_table import Lines, Reject
from sqlbayes.score.decide.costs import ANY_CLASS, Costs
from sqlbayes.score.decide.decision import Decision, decide
from sqlbayes.score.decide.risks import InColumns, InLists
from sqlbayes.score.live import Live, ModelTable
from sqlbayes.score.posterior import LOWEST, to_posterior
from sqlbayes.score.predict import OutputSpec

MARK = f"{MACRO_PREFIX}model_check"
"""Every such macro has a step of this name, which tells it from a macro of someone else's."""

_HOLE = f"hole_{uuid.uuid4().hex}_"  # No name or value of a user's holds this.
_SOURCE, _COSTS, _REJECT_COST, _REJECT_ACTION = (
    verbatim(_HOLE + name) for name in ("source", "costs", "reject_cost", "reject_action")
)
_PRIORS, _RATES = verbatim(f"{_HOLE}priors"), verbatim(f"CAST({_HOLE}rates AS MAP(VARCHAR, VARCHAR))")
_THEIRS = f"COLUMNS(lambda name: NOT STARTS_WITH(name, '{MACRO_PREFIX}'))"
_NUMERIC = "'^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*)$'"
_SOURCE_COLUMNS = f"(DESCRIBE SELECT * FROM ({_HOLE}source))"
_NUMBERS = (
    f"LIST_VALUE(UNPACK(CASE WHEN REGEXP_MATCHES(TYPEOF(COLUMNS(*)), {_NUMERIC}) "
    "THEN TRY_CAST(COLUMNS(*) AS DOUBLE) END))"
)
_COST_ROWS = (
    "SELECT LIST_VALUE(UNPACK(ALIAS(COLUMNS(*)))) AS headings, "
    'LIST_VALUE(UNPACK(CAST(COLUMNS(*) AS VARCHAR) COLLATE "C")) AS cells, '
    f"LIST_VALUE(UNPACK(TYPEOF(COLUMNS(*)))) AS types FROM ({_HOLE}cost_rows)"
)


def _literal(argument: str) -> str:
    """SQL that gives the text of an argument as a literal."""
    return f"""COALESCE('''' || REPLACE(CAST({argument} AS VARCHAR), '''', '''''') || '''', 'NULL')"""


def _rows_of(argument: str) -> str:
    """SQL that gives the text of a query of the rows that an argument names: a query, a table or a file."""
    return (
        rf"CASE WHEN REGEXP_MATCHES({argument}, '(?i)^[\s(]*(select|from|with)\s') THEN {argument} || CHR(10) "
        rf"""WHEN REGEXP_FULL_MATCH({argument}, '(\w+\.)*"([^"]|"")+"(\.(\w+|"([^"]|"")+"))*') """
        f"THEN 'FROM ' || {argument} ELSE 'FROM QUERY_TABLE(' || {_literal(argument)} || ')' END"
    )


def definition(name: tuple[str, ...], fitted: Fitted, table: ModelTable, home: str | None) -> str:
    """The CREATE statement. `home` is the model's database, if its name does not say."""

    def text_of(*parts: str) -> str:
        return DUCKDB.render(s.text("FROM " + DUCKDB.render(s.table(*parts))))

    # A name with its database would not survive renaming the file, so it serves only where the file is attached.
    own = text_of(*table.parts)
    found = f"CASE CURRENT_DATABASE() WHEN 'memory' THEN {text_of(home, *table.parts)} ELSE {own} END" if home else own
    fillings = {
        "source": _rows_of("source"),
        "model": f"CASE WHEN model IS NULL THEN {found} ELSE {_rows_of('model')} END",
        # Without costs, a table of one free action stands in.
        "cost_rows": f"""CASE WHEN costs IS NULL THEN 'SELECT 0 AS action, 0 AS "*"' ELSE {_rows_of("costs")} END""",
        **{argument: _literal(argument) for argument in ("costs", "reject_cost", "reject_action", "priors")},
        "rates": _literal("TRY_CAST(priors AS MAP(VARCHAR, VARCHAR))"),
    }
    stored = replace(table, rows=s.subquery(verbatim(f"{_HOLE}model")))
    pieces = re.split(rf"{_HOLE}([a-z_]+)", DUCKDB.render(_body(fitted, stored)))
    joined = ", ".join(fillings[piece] if i % 2 else DUCKDB.render(s.text(piece)) for i, piece in enumerate(pieces))
    signature = "source, costs := NULL, reject_cost := NULL, reject_action := 'reject', model := NULL, priors := NULL"
    return f"CREATE OR REPLACE MACRO {DUCKDB.render(s.table(*name))}({signature}) AS TABLE FROM QUERY(CONCAT({joined}))"


def _body(fitted: Fitted, table: ModelTable) -> Query:
    columns = tuple(dict.fromkeys(Column(feature.column, Storage.UNKNOWN) for feature in fitted.spec.inputs))
    pipeline = Pipeline(DUCKDB, Relation(_SOURCE, columns), reads=table.parts, in_macro=True)
    pipeline.start()
    classes, wanted = fitted.classes, OutputSpec((), Costs())
    reject = Reject(s.cast(_REJECT_COST, "DOUBLE"), s.cast(_REJECT_ACTION, "VARCHAR"))
    lines = _cost_lines(pipeline, classes, reject)  # First, or every column would pass through every join.
    parameters = Live(pipeline, fitted, table)
    posterior = to_posterior(parameters, rebase=_rebasing(parameters))

    # The engine folds the test of `costs` away, and with it the steps of the side that is not taken.
    never = Reject(s.coalesce(reject.cost, DUCKDB.number(-LOWEST)), reject.action)
    plain = decide(InColumns(pipeline, classes, posterior, None, never))
    priced = decide(InLists(pipeline, posterior, lines))
    sides = zip(vars(plain).values(), vars(priced).values(), strict=True)
    decision = Decision(*(s.case((s.is_null(_COSTS), without), otherwise=given) for without, given in sides))

    pipeline.prevent_inlining()
    check = pipeline.add("call_check", _call_check(classes, predict.output_names(DUCKDB, classes, wanted), reject))
    added = predict.outputs(DUCKDB, classes, posterior, decision, wanted)
    return pipeline.finish(
        s.select(verbatim(_THEIRS), *added, source=s.table(pipeline.last), joins=[s.join(s.table(check))])
    )


def _rebasing(parameters: Live) -> base_rates.Rebase:
    """Move the scores to the rates of the argument `priors`. Without it, the engine folds each shift to zero."""
    pipeline, classes = parameters.pipeline, parameters.fitted.classes
    key, rate = Column("key", Storage.TEXT), s.column("rate")
    entries = s.select(s.function("UNNEST", s.function("MAP_ENTRIES", _RATES), verbatim("recursive := true")))
    named = (
        s.named(_class_named(key, classes, s.FALSE), "class"),
        s.named(DUCKDB.call("any_number", s.column("value")), "rate"),
    )
    given = s.table(pipeline.add("given_rates", s.select(*named, source=s.subquery(entries))))
    by_class = [layout.cell(layout.where(class_=text), "rate") for text in classes.texts]
    are_rates = s.every(
        s.equal(s.count(), s.integer(len(classes))),
        s.compare(s.function("MIN", rate), ">=", s.integer(0)),
        s.compare(DUCKDB.call("abs", s.subtract(s.add(*by_class), s.integer(1))), "<=", DUCKDB.number(1e-6)),
    )
    is_uniform, is_learned = (
        s.equal(s.coalesce(_PRIORS, s.text("learned")), s.text(rule)) for rule in ("uniform", "learned")
    )
    complaint = f"priors must be 'uniform', or give each of {listed(classes.texts)} a probability. They must sum to 1."
    problem = s.case((s.either(is_uniform, is_learned, are_rates), s.NULL), otherwise=s.text(complaint))
    names = [pipeline.names.like("rate", text) for text in classes.texts]
    joins = [
        s.join(s.table(pipeline.add("rates", s.select(*map(s.named, by_class, names), source=given)))),
        s.join(s.table(pipeline.check("rates_check", problem, given))),
    ]
    uniform = DUCKDB.number(1 / len(classes))
    rates = [s.case((is_uniform, uniform), otherwise=s.column(name)) for name in names]
    priors, more_joins = parameters.priors()
    one = DUCKDB.number(1)
    rates, priors = ([s.case((is_learned, one), otherwise=share) for share in shares] for shares in (rates, priors))
    return base_rates.shifted(pipeline, classes, rates, priors, joins + more_joins)


def _call_check(classes: Classes, outputs: list[str], reject: Reject) -> Query:
    name = s.column("column_name")
    clash = s.function(
        "MIN", s.case((s.one_of(DUCKDB.call("lower", name), (s.text(o.lower()) for o in outputs)), name))
    )
    is_class = s.every(s.is_null(_COSTS), s.not_null(reject.cost), s.one_of(reject.action, map(s.text, classes.texts)))
    problems = [
        (
            s.not_null(clash),
            s.concat(
                s.text("The source's column \""),
                clash,
                s.text('" would clash with one of the result. Score a view without it.'),
            ),
        ),
        (s.negation(Reader(DUCKDB).is_finite(reject.cost)), s.text("reject_cost must be a finite number.")),
        (is_class, s.concat(s.text('There already is an action "'), reject.action, s.text('". Set reject_action.'))),
    ]
    verdict = s.case(*((problem, DUCKDB.call("fail", message)) for problem, message in problems), otherwise=s.TRUE)
    return s.select(s.named(s.count(), f"{MACRO_PREFIX}columns"), source=verbatim(_SOURCE_COLUMNS), having=verdict)


def _cost_lines(pipeline: Pipeline, classes: Classes, reject: Reject) -> Lines:
    name = DUCKDB.call("lower", s.column("column_name"))
    is_numeric = verbatim(f"REGEXP_MATCHES(column_type, {_NUMERIC})")
    multipliers = s.select(s.named(name, "name"), source=verbatim(_SOURCE_COLUMNS), where=is_numeric)
    lines = cost_table.lines(pipeline, _entries(classes), classes, multipliers, reject)

    is_scaled = s.subquery(s.select(cost_table.IS_SCALED, source=s.table(lines.step)))
    names = verbatim("LIST_VALUE(UNPACK(LOWER(ALIAS(COLUMNS(*)))))")
    numbers, known = pipeline.compute("multipliers", numbers=s.case((is_scaled, verbatim(_NUMBERS))), names=names)

    return replace(
        lines, multiplier=lambda times: DUCKDB.call("element", numbers, DUCKDB.call("position", known, times))
    )


def _entries(classes: Classes) -> Query:
    """The entries of a cost table of either form, whose columns are known only when the macro is called."""
    reader, headings, place = Reader(DUCKDB), s.column("headings"), s.column("place")

    def place_of(name: str) -> Sql:
        return DUCKDB.call(
            "position", verbatim("LIST_TRANSFORM(headings, lambda heading: LOWER(heading))"), s.text(name)
        )

    def cell(at: Sql, of: str = "cells") -> Sql:
        return DUCKDB.call("element", s.column(of), at)

    is_long = s.not_null(place_of("actual"))
    is_own = s.one_of(place, (s.or_zero(place_of(n)) for n in ("action", "times")))
    values = {
        "action": cell(place_of("action")),
        "written": s.case((is_long, cell(place_of("actual"))), otherwise=DUCKDB.call("element", headings, place)),
        "type": s.case((is_long, cell(place_of("actual"), "types")), otherwise=s.text("HEADING")),
        "cost": DUCKDB.call("parse_number", cell(place)),
        "times": s.coalesce(DUCKDB.call("trim", cell(place_of("times"))), cost_table.FIXED),
    }
    cells = s.select(
        s.STAR, verbatim("UNNEST(RANGE(1, LEN(cells) + 1)) AS place"), source=s.subquery(verbatim(_COST_ROWS))
    )
    is_cost = s.case((is_long, s.equal(place, place_of("cost"))), otherwise=s.negation(is_own))
    read = s.select(*map(s.named, values.values(), values), source=s.subquery(cells), where=is_cost)

    cost, is_text = s.column("cost"), s.equal(s.column("type"), s.text("VARCHAR"))
    actual = _class_named(Column("written", Storage.TEXT), classes, is_text)
    finite = s.named(s.case((reader.is_finite(cost), cost)), "cost")
    return s.select(cost_table.ACTION, s.named(actual, "actual"), finite, cost_table.TIMES, source=s.subquery(read))


def _class_named(written: Column, classes: Classes, is_exact: Sql) -> Sql:
    """The class that a text names, or else the text. Unless it `is_exact`, it may be one of the `_loose_spellings`."""
    actual = cost_table.class_named(Reader(DUCKDB), written, classes)
    if classes.storage.origin != "text":
        return actual
    loose = ((s.text(spelling), s.text(text)) for spelling, text in _loose_spellings(classes).items())
    is_known = s.either(is_exact, s.one_of(actual, map(s.text, (*classes.texts, ANY_CLASS))))
    return s.case((is_known, actual), otherwise=s.case(*loose, of=DUCKDB.call("lower", actual), otherwise=actual))


def _loose_spellings(classes: Classes) -> dict[str, str]:
    """In lower case, what a heading, a number or a boolean may call each class, where that leaves no doubt."""
    lowered = [text.lower() for text in classes.texts]
    by_case = {low: text for low, text in zip(lowered, classes.texts, strict=True) if lowered.count(low) == 1}
    return aliases(classes.texts, "number") | aliases(classes.texts, "boolean") | by_case
