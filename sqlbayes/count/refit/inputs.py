"""The first step of a training query: the source's columns, as the model reads them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlbayes.errors import quoted
from sqlbayes.model.features import Feature, copied_to
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import Names
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.steps import Steps, failure, message
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import form_of
from sqlbayes.score import families
from sqlbayes.score.families.base import INFINITE, Fault, LevelCount, Measure, Measures

_LARGEST = 1e130  # Larger measurements cannot be squared and summed.
_NOT_A_NUMBER = "holds {}, which is not a number. Clean it, or make the column categorical."
_UNREADABLE = {"number": "is no finite number", "boolean": "is neither true nor false"}


@dataclass(frozen=True)
class Levels:
    """A column of levels or classes. Rows are grouped by its `value`, and only the groups are turned into text."""

    reader: Reader
    column: Column
    origin: str
    known: Sequence[str]
    """The model's levels, which say how a column of unknown type is spelled."""

    @property
    def value(self) -> Sql:
        if self.column.assumed and self.column.storage is Storage.TEXT:
            return self.reader.text(replace(self.column, form=form_of(self.known) if self.origin == "text" else None))
        return self.reader.grouping(self.column)

    def text(self, place: Column | Sql, *, is_checked: bool = True) -> Sql:
        """The level of the `value` that was copied to this column. If checked, the query fails on one that has none."""
        reader, dialect = self.reader, self.reader.dialect
        copy = replace(copied_to(place.name, self.column), alias=None)
        level = reader.level(copy, self.origin, self.known if copy.assumed else ())
        if self.origin == "text" or not is_checked:
            return level
        complaint = f"The column {quoted(self.column.name)} holds {{}}, which {_UNREADABLE[self.origin]}. Clean it."
        value = reader.finite_number(copy) if self.origin == "number" else level  # Far shorter than a number's level.
        unread = s.case((s.is_null(value), unreadable(reader, copy)))
        is_bad = failure(dialect, message(complaint, unread))
        return s.case((s.is_null(unread), level), (is_bad, s.text("")))


def unreadable(reader: Reader, column: Column) -> Sql:
    """The column's text, unless it is blank or NaN and so merely missing."""
    text = reader.text(column)
    written = reader.dialect.call("lower", reader.dialect.call("trim", text))
    return s.case((s.negation(s.one_of(written, map(s.text, ("", "nan", "-nan")))), text))


class Inputs:
    """Adds the step `inputs`, and describes its columns."""

    def __init__(self, plan: Steps, fitted: Fitted, source: Relation) -> None:
        spec, self.reader = fitted.spec, Reader(plan.dialect, any_level=True)
        self._names = Names((column.alias or column.name for column in source.columns), "_bayes_")
        self._selected: list[Sql] = []
        self.faults: list[tuple[str, Fault]] = []
        """What no row that is counted may hold, under the name of the source's column."""
        self.levels: dict[Feature, Levels] = {}
        self.columns = {feature: self._feature(fitted, feature, source) for feature in spec.inputs}

        target = source.column(spec.target, "target")
        if target.assumed and spec.label_origin != "number":
            target = replace(target, storage=Storage.TEXT)
        classes = Levels(self.reader, target, spec.label_origin, fitted.classes.texts)
        label = self._add(classes.value, "VARCHAR", spec.target)
        weight = None if spec.options.weight is None else self._number(source.column(spec.options.weight, "weight"))
        # In BigQuery, a table's alias hides a column of the same name.
        query = s.select(*self._selected, source=source.named("_bayes_source"))
        plan.add("inputs", query, "the columns, as the model reads them")
        plan.compute_at_each_use("inputs")
        relation = Relation(plan.table("inputs"), tuple(self.columns.values()))
        self.rows = _Rows(plan.dialect, relation, label, weight, by=spec.by, inputs=self, classes=classes)

    def measures(self, spec: Spec) -> Measures:
        """What to count of the `rows`. A fault is named after its feature."""
        found: list[Measure] = []
        for family in families.counting(spec):
            others = tuple(feature for feature in family.features if not feature.is_level)
            found += type(family)(spec, others).measures(self.rows)
            for feature in filter(self.levels.__contains__, family.features):
                column = self.columns[feature]
                found.append(LevelCount(Key("count", feature.name), column, column.sql, self.levels[feature].text))
        for feature in spec.distributed("gaussian"):
            size = self.reader.dialect.call("abs", self.reader.known_number(self.columns[feature]))
            found.append(
                Fault(self.columns[feature], s.compare(size, ">", self.reader.dialect.number(_LARGEST)), INFINITE)
            )
        measures, names = Measures.of(found), {column.name: feature.name for feature, column in self.columns.items()}
        self.faults += ((names[fault.column.name], fault) for fault in measures.faults)
        return measures

    def _add(self, value: Sql, type_name: str, *words: str) -> Column:
        self._selected.append(s.named(value, name := self._names.like(*words)))
        return Column.typed(name, type_name)

    def _number(self, column: Column) -> Column:
        return self._add(self.reader.number(column), "DOUBLE", column.name)

    def _feature(self, fitted: Fitted, feature: Feature, source: Relation) -> Column:
        reader, column = self.reader, feature.read(self.reader, source)
        for text, is_unread, complaint in feature.faults(reader, source):
            if feature.column not in dict(self.faults):
                unread = self._add(s.case((is_unread, text.sql)), "VARCHAR", feature.column, "unread")
                self.faults.append((feature.column, Fault(unread, s.not_null(unread.sql), complaint)))
        if feature.is_text:
            return self._add(reader.text(column), "VARCHAR", feature.name)
        if feature.is_level:
            known = fitted.levels(feature).tolist()
            self.levels[feature] = Levels(reader, column, feature.level_origin, known)
            return self._add(self.levels[feature].value, "VARCHAR", feature.name)
        if column.assumed or column.storage is Storage.TEXT:
            junk = s.case((s.is_null(reader.number(column)), unreadable(reader, column)))
            text = self._add(junk, "VARCHAR", feature.name, "unread")
            self.faults.append((feature.name, Fault(text, s.not_null(text.sql), _NOT_A_NUMBER)))
        return self._number(column)


@dataclass(frozen=True, kw_only=True)
class _Rows(Labelled):
    """The rows of the step `inputs`, whose columns are already read and fit to group by."""

    inputs: Inputs
    classes: Levels
    is_checked: bool = False
    """Whether the query fails on a label or a segment that it cannot read. It is enough that the census does."""

    @property
    def has_label(self) -> Sql:
        return s.not_null(self.target.sql)

    def read(self, feature: Feature) -> Column:
        return self.inputs.columns[feature]

    def faults(self, feature: Feature) -> Iterable[tuple[Column, Sql, str]]:
        return ()

    def class_text(self, label: Sql | None = None) -> Sql:
        return self.classes.text(label or self.target, is_checked=self.is_checked)

    def segment_text(self, copy: Sql | None = None) -> Sql:
        assert self.by
        return self.inputs.levels[self.by].text(copy or self.read(self.by), is_checked=self.is_checked)

    @property
    def group_values(self) -> list[Sql]:
        return [self.target.sql, *([self.read(self.by).sql] if self.by else [])]
