"""Training as GROUP BY. Each query gives `fold`, `class` and with `by` `segment`, then what it counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlbayes.model.features import Feature, copied_to
from sqlbayes.model.matrices import Pairs
from sqlbayes.model.spec import Spec
from sqlbayes.model.words import Splitter
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.profile import POSITION, VALUE, unpivot, value_counts
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.families.base import Fault, LevelCount, Total, WordCount

LABEL, FOLD, WEIGHT = s.column("label"), s.column("fold"), s.column("weight")
SEGMENT = s.column("segment_value")


@dataclass(frozen=True)
class Labelled:
    """The rows that a model learns from: those of a source with a label, a weight and a complete block."""

    dialect: Dialect
    source: Relation
    target: Column
    weight_column: Column | None = None
    block: tuple[Column, ...] = ()
    fold: Sql | None = None
    """In cross-validation, an integer that says which fold a row is in."""
    origin: str | None = None
    """What the classes came from, if not from this column."""
    has_gaps: bool = True
    """False once it is known that every labelled row is complete in the block, which spares the checks."""
    by: Feature | None = None
    """The column of segments, which are counted apart."""

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.dialect)

    @property
    def weight(self) -> Sql | None:
        return self.reader.number(self.weight_column) if self.weight_column else None

    @property
    def has_label(self) -> Sql:
        fraction = self.target.storage is Storage.FRACTION
        return s.not_null(self.reader.known_number(self.target) if fraction else self.target.sql)

    @property
    def is_complete(self) -> Sql:
        return s.every(*map(self.reader.is_known, self.block))

    @property
    def condition(self) -> Sql:
        weighed = [] if self.weight is None else [s.compare(self.weight, ">", s.integer(0))]
        return s.every(self.has_label, *weighed, *([self.is_complete] if self.block and self.has_gaps else []))

    def read(self, feature: Feature) -> Column:
        return feature.read(self.reader, self.source)

    def rows(self, limit: int | None = None) -> Sql:
        """A subquery with the source's columns."""
        return s.subquery(s.select(s.STAR, source=self.source.named(), where=self.condition, limit=limit), "labelled")

    def class_text(self, label: Sql | None = None) -> Sql:
        """The text of a row's class; `label` is a column that the target was copied to."""
        return self.reader.level(self.target if label is None else replace(self.target, name=label.name), self.origin)

    def segment_text(self, copy: Sql | None = None) -> Sql:
        """The text of a row's segment; `copy` is a column that its value was copied to."""
        assert self.by
        column = self.read(self.by)
        return self.reader.level(column if copy is None else replace(column, name=copy.name), self.by.origin)

    @property
    def carried(self) -> list[Sql]:
        """`label`, and `fold`, `weight` and `SEGMENT` where there are such."""
        values = {"label": self.reader.grouping(self.target), "fold": self.fold, "weight": self.weight}
        values[SEGMENT.name] = self.reader.grouping(self.read(self.by)) if self.by else None
        return [s.named(value, name) for name, value in values.items() if value is not None]

    def narrowed(self, *values: Sql) -> Sql:
        """A subquery of `carried` and the values."""
        return s.subquery(
            s.select(*self.carried, *values, source=self.source.named(), where=self.condition), "labelled"
        )

    @property
    def groups(self) -> list[Sql]:
        return [*([] if self.fold is None else [FOLD]), LABEL, *([SEGMENT] if self.by else [])]

    @property
    def heading(self) -> list[Sql]:
        """`fold`, `class` and perhaps `segment`, for a query that is grouped by `groups`."""
        values = {"fold": s.integer(0) if self.fold is None else FOLD, "class": self.class_text(LABEL)}
        values |= {"segment": self.segment_text(SEGMENT)} if self.by else {}
        return [s.named(value, name) for name, value in values.items()]

    def total(self, value: Sql) -> Sql:
        """The weighted sum of a value of `narrowed` rows."""
        return s.total(value if self.weight is None else s.multiply(WEIGHT, value))

    def count(self, value: Sql | None = None) -> Sql:
        """The weight of the `narrowed` rows, or of those that have the value."""
        if self.weight is None:
            return s.count(s.STAR if value is None else value)
        return s.total(WEIGHT if value is None else s.case((s.not_null(value), WEIGHT)))


def census(rows: Labelled, limit: int) -> Query:
    """Over all the source's rows: their number, weight, weight with a complete block, and invalid weights."""
    source = s.select(*rows.carried, s.named(s.flag(rows.is_complete), "complete"), source=rows.source.named())
    valid = s.every(s.compare(WEIGHT, ">=", s.integer(0)), rows.reader.is_finite(WEIGHT))
    figures = {
        "rows": s.count(),
        "all": rows.count(),
        "used": rows.total(s.column("complete")) if rows.block else rows.count(),
        "invalid": s.integer(0) if rows.weight is None else s.subtract(s.count(), s.total(s.flag(valid))),
    }
    named = (s.named(s.cast(value, "DOUBLE"), name) for name, value in figures.items())
    return s.select(*rows.heading, *named, source=s.subquery(source, "rows"), group=rows.groups, limit=limit)


def totals(rows: Labelled, wanted: Sequence[Total]) -> Query:
    values = [s.named(total.value, f"x{i}") for i, total in enumerate(wanted)]
    sums = [
        s.named((rows.count if total.key.statistic == "count" else rows.total)(s.column(f"x{i}")), f"total{i}")
        for i, total in enumerate(wanted)
    ]
    return s.select(*rows.heading, *sums, source=rows.narrowed(*values), group=rows.groups)


def fault_example(rows: Labelled, fault: Fault) -> Sql:
    """An aggregate over the source's columns: the text of a faulty value, or NULL."""
    return s.function("MIN", s.case((fault.condition, rows.reader.text(fault.column))))


def moments(
    rows: Labelled, columns: Sequence[Column], pairs: Pairs, wanted: slice, centres: Relation | None = None
) -> Query:
    """Part of: each column's count, then each one's sum, then each pair's sum of products.

    `centres` has `part`, `class`, perhaps the `segment_key`, and a column per feature, which is subtracted first.
    """
    gaps = [s.column(f"x{j}") for j in range(len(columns))]
    read = rows.reader.number if pairs.full else rows.reader.known_number  # A complete row has no NaN.
    numbers = (read(column) for column in columns)
    values = [rows.dialect.call("not_tiny", number) for number in numbers]
    source = rows.narrowed(*(s.named(value, gap.name) for value, gap in zip(values, gaps, strict=True)))
    if centres:
        own = {"class": rows.class_text(LABEL)} | ({} if rows.fold is None else {"part": FOLD})
        own |= {"segment_key": segment_key(rows.segment_text(SEGMENT))} if rows.by else {}
        shifted = (s.named(s.subtract(gap, s.column(f"centre{j}")), gap.name) for j, gap in enumerate(gaps))
        carried = (s.column(column.alias) for column in rows.carried)
        joins = [
            s.join(centres.named("centres"), s.every(*(s.equal(s.column(n, "centres"), v) for n, v in own.items())))
        ]
        source = s.subquery(s.select(*carried, *shifted, source=source, joins=joins), "centred")
    left, right = (side.tolist() for side in pairs.places)

    def aggregate(place: int) -> Sql:
        kind, j = divmod(place, len(gaps))
        if kind < 2:
            return rows.total(gaps[j]) if kind else rows.count(None if pairs.full else gaps[j])
        pair = place - 2 * len(gaps)
        return rows.total(s.multiply(gaps[left[pair]], gaps[right[pair]]))

    places = range(2 * len(gaps) + len(left))[wanted]
    return s.select(*rows.heading, *(s.named(aggregate(i), f"m{i}") for i in places), source=source, group=rows.groups)


def segment_key(text: Sql) -> Sql:
    """A segment as a key to join on: empty for NULL, and otherwise its text after an equals sign."""
    return s.coalesce(s.concat(s.text("="), text), s.text(""))


def varieties(rows: Labelled, wanted: Sequence[LevelCount], first: int) -> Query:
    """`position` among the wanted, and how many levels it has in the first rows, if any."""
    counts = value_counts(rows.dialect, rows.rows(limit=first), [measure.text for measure in wanted])
    return s.select(POSITION, s.named(s.count(), "levels"), source=s.subquery(counts, "counts"), group=[POSITION])


def levels(rows: Labelled, wanted: Sequence[LevelCount], packs: Sequence[Sequence[int]], limit: int) -> Query:
    """`position` among the wanted, `level` and `rows`. The positions of a pack are counted by one scan."""
    parts = [_packed_levels(rows, wanted, pack) for pack in packs] if packs else _unpivoted_levels(rows, wanted)
    return s.select(s.STAR, source=s.subquery(s.union_all(parts), "counts"), limit=limit)


def _level_counts(rows: Labelled, position: Sql, level: Sql, size: Sql, source: Sql, *group: Sql) -> Query:
    named = [s.named(position, "position"), s.named(level, "level"), s.named(s.cast(size, "DOUBLE"), "rows")]
    return s.select(*rows.heading, *named, source=source, group=[*rows.groups, *group])


def _packed_levels(rows: Labelled, wanted: Sequence[LevelCount], pack: Sequence[int]) -> Query:
    """Values are grouped as they are stored, and only the groups are turned into text."""
    names = [f"value{position}" for position in pack]
    values, members = [s.column(name) for name in names], [wanted[position] for position in pack]
    texts = [measure.level(copied_to(name, measure.stored)) for measure, name in zip(members, names, strict=True)]
    source = rows.narrowed(*(s.named(measure.value, name) for measure, name in zip(members, names, strict=True)))
    if len(pack) == 1:
        return _level_counts(rows, s.integer(pack[0]), texts[0], rows.count(), source, *values)
    key = [*rows.groups, *values]
    combinations = s.select(*key, s.named(rows.count(), "size"), source=source, group=key)
    cells = unpivot(rows.dialect, s.subquery(combinations, "combinations"), texts, *rows.groups, s.column("size"))
    position = s.pick(POSITION, map(s.integer, pack))
    return _level_counts(rows, position, VALUE, s.total(s.column("size")), cells, POSITION, VALUE)


def _unpivoted_levels(rows: Labelled, wanted: Sequence[LevelCount]) -> list[Query]:
    texts = [measure.text for measure in wanted]
    parts = []
    for start in range(0, len(texts), width := rows.dialect.widest_unpivot):
        some = texts[start : start + width]
        cells = unpivot(rows.dialect, rows.source.named(), some, *rows.carried, where=rows.condition)
        parts.append(
            _level_counts(rows, s.add(POSITION, s.integer(start)), VALUE, rows.count(), cells, POSITION, VALUE)
        )
    return parts


def words(rows: Labelled, spec: Spec, wanted: WordCount, limit: int) -> Query:
    """`position` (0 for the rows that hold a word, 1 for its occurrences), `level` and `rows`."""
    word, splitter = s.column("level"), Splitter.of(rows.dialect, spec)
    feature = next(feature for feature in spec.features if feature.name == wanted.feature)
    queries = [
        s.select(
            *rows.heading,
            s.named(s.integer(position), "position"),
            word,
            s.named(s.cast(rows.count(), "DOUBLE"), "rows"),
            source=rows.narrowed(s.named(splitter.each(feature, wanted.text, distinct=position == 0), "level")),
            where=s.compare(word, "<>", s.text("")),
            group=[*rows.groups, word],
        )
        for position in range(1 + wanted.occurrences)
    ]
    return s.select(s.STAR, source=s.subquery(s.union_all(queries), "counts"), limit=limit)
