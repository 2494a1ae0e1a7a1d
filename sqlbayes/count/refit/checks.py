"""Steps that fail a training query with the reason, where `fit` would refuse the rows."""

from collections.abc import Iterator, Mapping, Sequence

from sqlbayes.errors import quoted
from sqlbayes.model.spec import MAX_CLASSES, MAX_SEGMENTS, Fitted
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.steps import Steps, holds, message
from sqlbayes.query.syntax import Sql
from sqlbayes.score.families.base import Fault

_CLASS, _PROBLEM = s.column("class"), s.column("problem")
IS_COUNTED = s.every(s.not_null(_CLASS), s.compare(s.column("all_weight"), ">", s.integer(0)))
"""Of a row of the `census`."""
SEGMENT = s.column("segment")
OF_ALL_ROWS = s.equal(SEGMENT, s.text(""))
"""Any other `segment` is an equals sign and its text."""
_MAX_COALESCED = 100  # SQLite takes few more arguments.


def _example(value: Sql, *conditions: Sql) -> Sql:
    return s.function("MIN", s.case((s.every(IS_COUNTED, *conditions), value)))


def _class_problems(fitted: Fitted) -> Iterator[Sql]:
    target, options = quoted(fitted.spec.target), fitted.spec.options
    classes = s.count_distinct(s.case((IS_COUNTED, _CLASS)))
    needs = [f"a label in {target}", *(["a positive weight"] if options.weight else [])]
    only = f"The target {target} would have only the class {{}}, and a model needs rows of at least two."
    yield s.case(
        (s.equal(classes, s.integer(0)), s.text(f"There are no rows to learn from. Each needs {', '.join(needs)}.")),
        (s.equal(classes, s.integer(1)), message(only, _example(_CLASS))),
        (
            s.compare(classes, ">", s.integer(MAX_CLASSES)),
            s.text(f"The target {target} has more than {MAX_CLASSES:,} classes, the most that a model takes."),
        ),
    )
    again = "Fit the model on such rows, and export it again."
    new = _example(_CLASS, s.negation(s.one_of(_CLASS, map(s.text, fitted.classes.texts))))
    named = {} if options.positive is None else {options.positive: "positive"}
    if isinstance(options.priors, Mapping):
        yield message(f"priors has no probability for the class {{}}. {again}", new)
        named |= dict.fromkeys(options.priors, "priors")
    if Key("calibration") in fitted.parameters.vectors:
        yield message(f"The calibration does not know the class {{}}. {again}", new)
    for text, option in named.items():
        is_lost = s.is_null(_example(_CLASS, s.equal(_CLASS, s.text(text))))
        yield s.case((is_lost, s.text(f"{option} names {quoted(text)}, which is no longer a class. {again}")))
    if options.positive is not None:
        complaint = f"positive applies to two classes, but there are more. {again}"
        yield s.case((s.compare(classes, ">", s.integer(2)), s.text(complaint)))


def _first(problems: Sequence[Sql]) -> Sql:
    if len(problems) > _MAX_COALESCED:
        return _first([_first(problems[i : i + _MAX_COALESCED]) for i in range(0, len(problems), _MAX_COALESCED)])
    return s.coalesce(*problems) if len(problems) > 1 else problems[0]


def check_census(plan: Steps, fitted: Fitted, faults: Sequence[tuple[str, Fault]]) -> None:
    """Add `census_check`, whose one row has the number of `used_rows`."""
    problems = list(_class_problems(fitted))
    if weight := fitted.spec.options.weight:
        complaint = (
            f"The weight {quoted(weight)} is negative, missing or infinite. Correct those rows, or filter them out."
        )
        problems.insert(0, s.case((s.compare(s.total(s.column("bad_weights")), ">", s.integer(0)), s.text(complaint))))
    if by := fitted.spec.by:
        complaint = f"The column {quoted(by.column)} has more than {MAX_SEGMENTS:,} values, the most that by takes."
        problems.append(s.case((s.compare(s.count_distinct(SEGMENT), ">", s.integer(MAX_SEGMENTS)), s.text(complaint))))
    for i, (name, fault) in enumerate(faults):
        complaint, example = f"The column {quoted(name)} {fault.complaint}", _example(s.column(f"first_fault_{i}"))
        shows_value = "{}" in fault.complaint
        problems.append(
            message(complaint, example) if shows_value else s.case((s.not_null(example), s.text(complaint)))
        )
    size = s.total(s.case((IS_COUNTED, s.column("all_rows"))))
    found = s.select(s.named(size, "used_rows"), s.named(_first(problems), "problem"), source=plan.table("census"))
    plan.add("census_problem", found, "the first thing that is wrong with the rows, if any")
    check = s.select(s.column("used_rows"), source=plan.table("census_problem"), where=holds(plan.dialect, _PROBLEM))
    plan.add("census_check", check, "fails with that reason")
    plan.compute_once("census_check")


def check_covariances(plan: Steps) -> None:
    """Add `covariance_check`, of one row."""
    complaint = (
        "The covariance of the class {} is singular: within it, a column is constant or determined by others. "
        "Fit with shrinkage=0.1 or more, or with kind='lda', and export that model."
    )
    problem = message(complaint, s.function("MIN", _CLASS))
    found = s.select(
        s.named(s.count(), "size"), s.named(problem, "problem"), source=plan.table("singular"), where=OF_ALL_ROWS
    )
    check = s.select(s.column("size"), source=s.subquery(found, "found"), where=holds(plan.dialect, _PROBLEM))
    plan.add("covariance_check", check, "fails if a class is singular")
