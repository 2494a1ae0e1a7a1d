"""Training as GROUP BY: the queries that count the rows. `fit` runs them one by one, and `export_fit` chains them.

Each gives `fold`, `class` and with `by` `segment`, then what it counted. sql/steps/count adds all that up.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlbayes.model.features import Feature, Reads, copied_to
from sqlbayes.model.labelled import WEIGHT, Labelled
from sqlbayes.model.matrices import Pairs
from sqlbayes.model.spec import Spec
from sqlbayes.model.statistics import Key
from sqlbayes.model.words import Splitter
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.profile import POSITION, VALUE, unpivot
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.families.base import Fault, LevelCount, Total, WordCount

_MAX_COMBINATIONS = 20_000  # A hash table of more groups leaves the processor's cache.


@dataclass(frozen=True)
class Scan:
    name: str
    comment: str
    query: Query
    keys: Sequence[Key]
    """What it counts. Each has a column, named by `figure`, unless the scan `has_levels`."""
    has_levels: bool = False
    """Whether its columns are instead a `position` among the keys, a level as `value`, and its `rows`."""
    in_whole: bool = True
    """Whether its segments add up to the model of all rows. Moments do not, as each segment has its own origin."""


def figure(place: int) -> str:
    return f"figure_{place}"


def census(rows: Labelled, faults: Sequence[Fault] = (), limit: int | None = None) -> Query:
    """Over all the source's rows: `all_rows`, `all_weight`, `bad_weights`, and an example of each fault."""
    examples = {f"fault_{i}": s.case((rows.condition, faulty_text(rows, fault))) for i, fault in enumerate(faults)}
    marked = s.select(*rows.carried, *map(s.named, examples.values(), examples), source=rows.source.named())
    valid = s.every(s.compare(WEIGHT, ">=", s.integer(0)), rows.reader.is_finite(WEIGHT))
    figures = {
        "all_rows": s.count(),
        "all_weight": rows.count(),
        "bad_weights": s.integer(0) if rows.weight is None else s.subtract(s.count(), s.total(s.flag(valid))),
    }
    return s.select(
        *rows.heading,
        *(s.named(s.cast(value, "DOUBLE"), name) for name, value in figures.items()),
        *(s.named(s.function("MIN", s.column(name)), f"first_{name}") for name in examples),
        source=s.subquery(marked, "marked"),
        group=rows.groups,
        limit=limit,
    )


def faulty_text(rows: Labelled, fault: Fault) -> Sql:
    """The text of a row's value if it has the fault, and otherwise NULL."""
    return s.case((fault.condition, rows.reader.text(fault.column)))


def totals(rows: Labelled, wanted: Sequence[Total]) -> Iterator[Scan]:
    if wanted:
        # A factor that many products share is computed once.
        factors = {id(factor): factor for total in wanted for factor in total.factors}
        columns = {identity: s.column(f"value_{i}") for i, identity in enumerate(factors)}
        read = (s.named(factor, columns[identity].name) for identity, factor in factors.items())
        sums = {
            total.key: (rows.count if total.key.statistic == "count" else rows.total)(
                s.multiply(*(columns[id(factor)] for factor in total.factors))
            )
            for total in wanted
        }
        yield from _wide("totals", "the rows that have a value, and sums of values", rows, rows.narrowed(*read), sums)


def moments(rows: Labelled, features: Sequence[Feature], *, together: bool, centred: bool) -> Iterator[Scan]:
    """The sums from which means and scatters follow: of each pair `together`, or else of each column alone.

    Plain sums of squares lose digits where a mean is far from zero. `centred` ones cost another scan, and do not.
    """
    if together:  # A covariance takes only the rows that have all of its columns.
        rows = rows.where(s.every(*(rows.reader.is_known(rows.read(feature)) for feature in features)))
    size = len(features) or 1 if together else rows.dialect.widest_aggregation // 4
    for grouped in [replace(rows, by=None), *([rows] if rows.by else [])]:
        for start in range(0, len(features), size):
            for scan in _moments(grouped, features[start : start + size], together=together, centred=centred):
                yield replace(scan, in_whole=grouped.by is None)


def _moments(rows: Labelled, features: Sequence[Feature], *, together: bool, centred: bool) -> Iterator[Scan]:
    read = rows.reader.number if together else rows.reader.known_number  # A complete row has no NaN.
    values = {feature.name: s.column(f"value_{j}") for j, feature in enumerate(features)}
    numbers = (rows.dialect.call("not_tiny", read(rows.read(feature))) for feature in features)
    source = rows.narrowed(*(s.named(x, value.name) for x, value in zip(numbers, values.values(), strict=True)))
    sums = {Key("count", name): rows.count(None if together else value) for name, value in values.items()}
    distances = values
    if centred:
        origins = {name: s.column(f"origin_{j}") for j, name in enumerate(values)}
        distances = {name: s.subtract(values[name], origins[name]) for name in values}
        sums |= {Key("origin", name): s.function("MAX", origin) for name, origin in origins.items()}
        source = _beside_means(rows, source, list(values.values()), list(origins.values()))
    sums |= {Key("distance", name): rows.total(distance) for name, distance in distances.items()}
    for key in Pairs(tuple(values), full=together).keys("product"):
        sums[key] = rows.total(s.multiply(distances[str(key.feature)], distances[str(key.feature2)]))
    return _wide("moments", "the sums and products of each measurement’s distance from an origin", rows, source, sums)


def _beside_means(rows: Labelled, source: Sql, values: Sequence[Sql], names: Sequence[Sql]) -> Sql:
    """The rows, each with the means of its group. Several stored labels may be one class, and share its means."""
    texts = [column.unalias() for column in rows.heading[rows.fold is None :]]

    def mean(value: Sql) -> Sql:
        total, size = (s.over(s.total(own), partition=texts) for own in (rows.total(value), rows.count(value)))
        return s.divide(total, s.function("NULLIF", size, s.integer(0)))

    keys = [s.named(group, f"own_{group.name}") for group in rows.groups]
    named = (s.named(mean(value), name.name) for value, name in zip(values, names, strict=True))
    means = s.subquery(s.select(*keys, *named, source=source, group=rows.groups), "means")
    match = s.every(*(s.equal(s.column(key.alias), group) for key, group in zip(keys, rows.groups, strict=True)))
    carried = (s.column(column.alias) for column in rows.carried)
    return s.subquery(s.select(*carried, *values, *names, source=source, joins=[s.join(means, match)]), "centred")


def _wide(name: str, comment: str, rows: Labelled, source: Sql, sums: Mapping[Key, Sql]) -> Iterator[Scan]:
    """As many scans as the engine's limit on aggregates needs."""
    if rows.dialect.fence:
        source = s.subquery(s.fenced(source.this), source.alias)
    keys, width = list(sums), rows.dialect.widest_aggregation
    for some in (keys[start : start + width] for start in range(0, len(keys), width)):
        figures = (s.named(s.cast(sums[key], "DOUBLE"), figure(place)) for place, key in enumerate(some))
        yield Scan(name, comment, s.select(*rows.heading, *figures, source=source, group=rows.groups), some)


def packs(sizes: Sequence[int], groups: int, most: int) -> list[list[int]]:
    """Which columns of so many levels share a scan: those with few combinations. The last scan takes any rest."""
    found: list[list[int]] = []
    for position in sorted(range(len(sizes)), key=sizes.__getitem__):
        joined = [*found[-1], position] if found else []
        if joined and (len(found) == most or groups * math.prod(sizes[i] + 1 for i in joined) <= _MAX_COMBINATIONS):
            found[-1] = joined
        else:
            found.append([position])
    return found


def packed_levels(rows: Labelled, wanted: Sequence[LevelCount]) -> Scan:
    """Values are grouped as they are stored, and only the groups are turned into text."""
    values = [s.column(f"value_{j}") for j in range(len(wanted))]
    texts = [own.level(copied_to(value.name, own.read)) for own, value in zip(wanted, values, strict=True)]
    source = rows.narrowed(*(s.named(own.value, value.name) for own, value in zip(wanted, values, strict=True)))
    key = [*rows.groups, *values]
    combinations = s.select(*key, s.named(rows.count(), "size"), source=source, group=key)
    combined, size = s.subquery(combinations, "combinations"), s.column("size")
    names = ", ".join(str(own.key.feature) for own in wanted)
    keys = [own.key for own in wanted]
    comment = f"the rows with each level of {names}"
    if rows.dialect.can("unpivot"):
        return _long(
            "levels", comment, rows, unpivot(rows.dialect, combined, texts, *rows.groups, size), s.total(size), keys
        )
    # The lines are added up later in any case, and SQLite cannot parse a query that nests any deeper.
    lines = unpivot(rows.dialect, combined, texts, *rows.heading, s.named(s.cast(size, "DOUBLE"), "rows"))
    return Scan("levels", comment, lines.this, keys, has_levels=True)


def unpivoted_levels(rows: Labelled, wanted: Sequence[LevelCount]) -> Iterator[Scan]:
    """Slower for each row than `packed_levels`, and quicker to plan for many columns."""
    for start in range(0, len(wanted), width := rows.dialect.widest_unpivot):
        some = wanted[start : start + width]
        texts = [own.level(own.read) for own in some]
        cells = unpivot(rows.dialect, rows.source.named(), texts, *rows.carried, where=rows.condition)
        yield _long("levels", "the rows with each level", rows, cells, rows.count(), [own.key for own in some])


def words(rows: Labelled, spec: Spec, wanted: WordCount) -> Iterator[Scan]:
    comments = {"rows_with": "the rows that hold each word", "occurrences": "how often each word occurs"}
    splitter, feature = Splitter.of(rows.dialect, spec), wanted.feature
    for statistic in list(comments)[: 1 + wanted.occurrences]:
        word, joins = splitter.selected(feature, wanted.text, distinct=statistic == "rows_with")
        pair = s.named(s.integer(0), POSITION.name), s.named(word, VALUE.name)
        each = s.select(*rows.carried, *pair, source=rows.source.named(), joins=joins, where=rows.condition)
        comment, keys = f"{comments[statistic]} in {feature.name}", [Key(statistic, feature.name)]
        # The filter has no subquery of its own, as SQLite's parser cannot nest phrases any deeper.
        is_word = s.compare(VALUE, "<>", s.text(""))
        yield _long(statistic, comment, rows, s.subquery(each, "cells"), rows.count(), keys, is_word)


def _long(
    name: str, comment: str, rows: Labelled, cells: Sql, size: Sql, keys: Sequence[Key], kept: Sql | None = None
) -> Scan:
    query = s.select(
        *rows.heading,
        POSITION,
        VALUE,
        s.named(s.cast(size, "DOUBLE"), "rows"),
        source=cells,
        where=kept or s.not_null(VALUE),
        group=[*rows.groups, POSITION, VALUE],
    )
    return Scan(name, comment, query, keys, has_levels=True)


def histograms(rows: Labelled, spec: Spec, bins: int) -> Iterator[Scan]:
    """For `drift`, the quantile bins of each column of numbers, over all classes. The rows may be a sample."""
    if features := [feature for feature in spec.features if feature.type.reads is Reads.NUMBERS]:
        values = [rows.reader.known_number(rows.read(feature)) for feature in features]
        found = s.subquery(profile.quantile_bins(rows.dialect, rows.rows(), values, rows.weight, bins), "bins")
        level = s.named(rows.dialect.call("fraction_text", s.column("low")), VALUE.name)
        query = s.select(POSITION, level, profile.ROWS, source=found)
        keys = [Key("histogram", feature.name) for feature in features]
        yield Scan("histograms", "each quantile bin, under the text of its least value", query, keys, has_levels=True)
