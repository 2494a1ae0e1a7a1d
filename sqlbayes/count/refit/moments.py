"""The steps of a training query that sum about each class's rough mean, so that no digits are lost."""

from collections.abc import Sequence

from sqlglot import exp

from sqlbayes.count.queries import LABEL, SEGMENT, WEIGHT
from sqlbayes.count.refit import checks
from sqlbayes.count.refit.cells import Cells
from sqlbayes.count.refit.reading import Inputs
from sqlbayes.model.features import Feature
from sqlbayes.model.matrices import Pairs
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.steps import Steps
from sqlbayes.query.syntax import Sql


def count(plan: Steps, spec: Spec, inputs: Inputs, cells: Cells) -> None:
    """One scan for all rows, and with `by` another for the segments."""
    if not (features := spec.distributed("gaussian")):
        return
    numbers = {feature.name: cells.number(feature) for feature in features}
    for groups in [["class"], ["class", "segment"]][: 1 + bool(spec.by)]:
        _centres(plan, list(numbers.values()), groups)
        _centred(plan, inputs, {feature: cells.number(feature) for feature in features}, groups)
        figures = _figures(inputs, numbers, Pairs(tuple(numbers), full=bool(spec.block)))
        keys, most, key = list(figures), plan.dialect.max_columns, list(map(s.column, groups))
        for some in (keys[start : start + most] for start in range(0, len(keys), most)):
            sums = (s.named(figures[own], cells.name(own)) for own in some)
            query = s.select(*key, *sums, source=plan.table("centred"), group=key)
            plan.add("scatters", query, "the exact means, and the scatters about them")
            cells.file_columns("scatters", some)


def _ratio(top: Sql, bottom: Sql) -> Sql:
    return s.divide(top, s.function("NULLIF", bottom, s.integer(0)))


def _centres(plan: Steps, numbers: Sequence[int], groups: Sequence[str]) -> None:
    """It has a row for each value of the label, of which a class may have several."""
    values, key = [LABEL, SEGMENT][: len(groups)], list(map(s.column, groups))

    def total(column: str) -> Sql:
        return s.over(s.total(s.total(s.column(column))), partition=key)

    query = s.select(
        *(s.named(value, f"centred_{name}") for value, name in zip(values, groups, strict=True)),
        *key,
        *(s.named(_ratio(total(f"all_sum_{j}"), total(f"all_count_{j}")), f"centre_{j}") for j in numbers),
        source=plan.table("census"),
        joins=[s.join(plan.table("census_check"))],
        where=s.every(checks.IS_COUNTED, *map(s.not_null, key[1:])),
        group=[*values, *key],
    )
    plan.add("centres", query, f"the rough mean of each measurement in each {' and '.join(groups)}")


def _centred(plan: Steps, inputs: Inputs, numbers: dict[Feature, int], groups: Sequence[str]) -> None:
    rows, columns = inputs.rows, []
    for feature, j in numbers.items():
        value = plan.dialect.call("not_tiny", rows.reader.known_number(inputs.columns[feature]))
        columns += [centre := s.column(f"centre_{j}"), s.named(s.subtract(value, centre), f"gap_{j}")]
    is_own = (s.equal(s.column(f"centred_{name}"), inputs.grouped_by[name].sql) for name in groups)
    query = s.select(
        *map(s.column, groups),
        *([] if rows.weight is None else [s.named(rows.weight, WEIGHT.name)]),
        *columns,
        source=rows.source.named(),
        joins=[s.join(plan.table("centres"), s.every(*is_own))],
        where=rows.condition,
    )
    if plan.dialect.fence:
        query.set("offset", exp.Offset(expression=s.integer(0)))
    plan.add("centred", query, "each row’s distance from those means")
    plan.compute_at_each_use("centred")


def _figures(inputs: Inputs, numbers: dict[str, int], pairs: Pairs) -> dict[Key, Sql]:
    """The means and scatters, as aggregates of `centred`."""
    rows, gaps = inputs.rows, {name: s.column(f"gap_{j}") for name, j in numbers.items()}
    shifts = {name: _ratio(rows.total(gap), rows.count(None if pairs.full else gap)) for name, gap in gaps.items()}
    figures = {
        Key("mean", name): s.add(s.function("MAX", s.column(f"centre_{j}")), shifts[name])
        for name, j in numbers.items()
    }
    for key in pairs.keys("scatter"):
        one, other = str(key.feature), str(key.feature2)
        products = rows.total(s.multiply(gaps[one], gaps[other]))
        figures[key] = s.subtract(products, s.multiply(shifts[one], rows.total(gaps[other])))
    return figures
