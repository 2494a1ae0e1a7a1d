"""The terms of the sampled rows, each scored by a model that has not counted the row's fold.

There is a line for each row and class. Its owner says whose numbers it reads: those of its fold, class and segment.
So the families score the lines as they would a model of one class that has a segment for each owner.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sqlbayes.count import combining, embedded, estimation, folds
from sqlbayes.engines import Engine
from sqlbayes.learn import relations
from sqlbayes.learn.blend.sample import Sample
from sqlbayes.learn.relations import ROW, WEIGHT, numbered, renamed, with_integers
from sqlbayes.learn.weights import ACTUAL, CLASS, OFFSET, Lines
from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import KEY, Key, Statistics, ratio, stacked
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect
from sqlbayes.query.pipeline import Lookup, Pipeline
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import Classes
from sqlbayes.score import families
from sqlbayes.score.families import blend
from sqlbayes.score.families.blend import TermKey
from sqlbayes.score.parameters import ALL_ROWS, SEGMENT_MARK, Written
from sqlbayes.score.scope import Scope
from sqlbayes.score.shapes import lookup, matrix

_TABLES = (blend.TABLE, *blend.COARSE_TABLES)
_MAX_TERMS = 1_200
_MOMENTS = ("count", "mean", "scatter", "rounding", "histogram")
_DIGITS = 9
_MANY_LEVELS, _OTHERS = 10_000, "(the levels that the sample lacks)"
_ONE_CLASS = "line"
_BLOCKS = {blend.POOLED: "pooled", blend.PER_CLASS: "class"}


def stage(
    engine: Engine, spec: Spec, sample: Sample, counts: Statistics, held_out: Mapping[int, Statistics]
) -> tuple[Lines, list[TermKey]]:
    """The lines, and the terms that they have."""
    counts, held_out = _without_unmet_levels(engine, spec, sample, counts, held_out)
    dialect, models = engine.dialect, _fold_models(spec, counts, held_out)
    terms = _strongest(spec, counts, int(min(_MAX_TERMS, 0.6 * dialect.max_columns)))
    names = {name for name, _ in terms}
    spec = replace(spec, features=tuple(f for f in spec.features if f.name in names or f.scale))
    source, heading = _line_source(engine, spec, sample, counts, models)
    owner = heading.pop()
    pipeline = Pipeline(dialect, source)
    pipeline.start()
    scope = Scope(Written(pipeline, _by_owner(spec, counts, models), engine.hold_frame), s.cast(owner, "VARCHAR"))

    values: dict[TermKey, Sql] = {}
    for family in families.counting(spec):
        for term in () if family.is_table else family.terms(scope):
            values[term.name, blend.NAIVE] = term.scores[0]
    if spec.standardised:
        values |= {(None, term): matrix.block(scope, spec.standardised, block)[0] for term, block in _BLOCKS.items()}
    cells = models[models["statistic"].isin(_TABLES)]
    tables = [feature for feature in spec.features if (feature.name, blend.TABLE) in terms]
    # Lists spare the bins their joins, which a wide table feels.
    listed = [feature for feature in tables if feature.is_number and dialect.indexes_constants and not spec.by]
    joined = [feature for feature in tables if feature not in listed]
    places = [lookup.bin_place(dialect, scope.number(feature), feature.edges, (), 1) for feature in listed]
    levels = [_marked(scope.bin(feature) if feature.is_number else scope.level(feature)) for feature in joined]
    closed = scope.close({pipeline.names.like("value"): value for value in (*values.values(), *places, *levels)})
    keys = dict(zip([*listed, *joined], closed[len(values) :], strict=True))
    values = dict(zip(values, closed, strict=False))
    pipeline.advance("narrowed", s.select(*heading, owner, *closed, source=s.table(pipeline.last)))

    for key in values.keys() & {(None, term) for term in _BLOCKS}:
        behind = s.subtract(values[key], s.over(s.function("MAX", values[key]), partition=heading[:1]))
        values[key] = dialect.greatest(behind, dialect.number(_floor(models, _BLOCKS[key[1]])))
    values.update(_indexed(dialect, cells, {feature: keys[feature] for feature in listed}, owner))
    values |= _look_up(engine, pipeline, cells, {feature: keys[feature] for feature in joined}, owner, terms)
    columns = [ROW, CLASS, ACTUAL, WEIGHT, OFFSET, *numbered("term", len(terms))]
    # If one fold has all the rows, as with a single entity, no model is left to give a term.
    scored = (s.or_zero(values.get(key, s.cast(s.NULL, "DOUBLE"))) for key in terms)
    query = s.select(*renamed([*heading, *scored], columns), source=s.table(pipeline.last))
    held = engine.hold(Relation(pipeline.finish(query), (), leases=(source, *pipeline.leases)))
    return Lines(engine, held, len(terms), len(counts.classes)), terms


def _without_unmet_levels(
    engine: Engine, spec: Spec, sample: Sample, counts: Statistics, held_out: Mapping[int, Statistics]
) -> tuple[Statistics, Mapping[int, Statistics]]:
    """Among very many levels, merge those that no sampled row has, so that each fold copies few."""
    rows = sample.rows
    for feature in (
        f for f in spec.features if f.is_level and len(counts.grid(Key("count", f.name)).levels) > _MANY_LEVELS
    ):
        level = rows.reader.level(rows.read(feature), feature.origin)
        met = [text for (text,) in engine.rows(s.select(level, source=rows.rows(), distinct=True))]
        counts = _pooled(counts, feature, met)
        held_out = {fold: _pooled(own, feature, met) for fold, own in held_out.items()}
    return counts, held_out


def _pooled(counts: Statistics, feature: Feature, met: Sequence[str]) -> Statistics:
    is_unmet = (counts.rows["feature"] == feature.name) & ~counts.rows["level"].isin(met)
    others = counts.rows[is_unmet].assign(level=_OTHERS).groupby(list(KEY), dropna=False, as_index=False).sum()
    return replace(counts, rows=stacked([counts.rows[~is_unmet], others]))


def _fold_models(spec: Spec, counts: Statistics, held_out: Mapping[int, Statistics]) -> pd.DataFrame:
    """The unweighted parameters and `table_terms` of every fold's model, with their `fold` and numbered `owner`."""
    spec = replace(spec, options=replace(spec.options, priors=None))
    ones = Statistics.of(counts.classes, blend.weight_arrays(dict.fromkeys(blend.terms_of(spec), 1.0)))
    factors = np.hstack([np.ones((len(held_out), 1)), -np.eye(len(held_out))])
    # The held-out counts lack the moments of numbers, which only `drift` reads.
    unread = [feature.name for feature in spec.features if feature.type is blend.NUMBER]
    rows = counts.rows[~(counts.rows["feature"].isin(unread) & counts.rows["statistic"].isin(_MOMENTS))]
    models = combining.combine(spec, [replace(counts, rows=rows), *held_out.values()], factors)
    with embedded.over_models(spec, models) as steps:
        found = estimation.add_estimation(steps, spec, ones, partial(estimation.invert, steps))
        if steps.has("table_terms"):
            steps.include("embedded/table_terms")
            found[found.index("table_parameters")] = "unfolded_tables"
        rows = steps.results(found)
    owner = rows.groupby(["part", "level2", "class"], dropna=False).ngroup()
    return rows.assign(fold=np.array(list(held_out))[rows["part"].to_numpy(dtype=np.intp)], owner=owner)


def _by_owner(spec: Spec, counts: Statistics, models: pd.DataFrame) -> Fitted:
    """A model of one class, with a segment for each owner. A number that has no class goes to each of its owners."""
    rows = models[~models["statistic"].isin(_TABLES)]
    owners = rows.loc[rows["statistic"] == "intercept", ["part", "level2", "owner"]]
    shared = rows[rows["class"].isna()].drop(columns="owner").merge(owners, on=["part", "level2"])
    rows = stacked([rows[rows["class"].notna()].assign(**{"class": _ONE_CLASS}), shared])
    rows = rows.assign(level2=rows["owner"].astype(str))
    # No line reads the model of all rows, but the families expect its numbers to exist.
    overall = rows[rows["level"].isna()].drop_duplicates(list(Key._fields)).assign(level2=None)
    parameters = Statistics((_ONE_CLASS,), stacked([rows, overall]), has_segments=True)
    levels = counts.only("count").rows.assign(**{"class": _ONE_CLASS})
    by = Feature("owner", families.column_type("categorical"))
    return Fitted(replace(spec, by=by), replace(counts, classes=(_ONE_CLASS,), rows=levels), parameters)


def _floor(models: pd.DataFrame, block: str) -> float:
    return float(models["value"][models["statistic"] == f"{block}_floor"].to_numpy().min(initial=0))


def _strongest(spec: Spec, counts: Statistics, most: int) -> list[TermKey]:
    """All the terms, or if they are too many, those of the columns whose tables stand out most from chance."""
    terms = blend.terms_of(spec)
    if len(terms) <= most:
        return terms
    shares = counts.vector(Key("count")) / counts.vector(Key("count")).sum()

    def excess(name: str | None) -> float:
        """Pearson's χ², less what noise would give."""
        table = counts.grids.get(Key("bin_count", name)) or counts.grids.get(Key("count", name))
        if table is None:
            return math.inf
        expected = table.values.sum(axis=1, keepdims=True) * shares
        return float(
            ratio((table.values - expected) ** 2, expected).sum() - table.values[1:, 1:].size * spec.row_weight
        )

    return sorted(terms, key=lambda term: -excess(term[0]))[:most]


def _line_source(
    engine: Engine, spec: Spec, sample: Sample, counts: Statistics, models: pd.DataFrame
) -> tuple[Relation, list[Sql]]:
    """Each sampled row once for each class. The new columns are its row, class, actual, weight, offset and owner."""
    rows, dialect = sample.rows, engine.dialect
    intercepts = models[models["statistic"] == "intercept"]
    frame = pd.DataFrame(
        {
            "own_fold": intercepts["fold"],
            "own_segment": [SEGMENT_MARK + name if pd.notna(name) else ALL_ROWS for name in intercepts["level2"]],
            "own_class": pd.Index(counts.classes).get_indexer(pd.Index(intercepts["class"])),
            "own_offset": intercepts["value"],
            "own_number": intercepts["owner"],
        }
    ).reset_index(drop=True)
    frame = frame.rename(columns=rows.source.fresh_name)
    fold, segment, class_, offset, number = (s.column(name, "owners") for name in frame.columns)
    owners = with_integers(engine, frame, [fold.name, class_.name, number.name])
    joins, key = [], s.text(ALL_ROWS)
    if spec.by:  # A segment that the fold's model has not fitted is scored by its model of all rows.
        text = s.concat(s.text(SEGMENT_MARK), rows.reader.level(rows.read(spec.by), spec.by.origin, counts.segments))
        own = [s.column(column.name, "fitted") for column in (fold, segment)]
        fitted = s.subquery(s.select(fold, segment, source=owners.named("owners"), distinct=True), "fitted")
        joins.append(s.join(fitted, s.every(s.equal(own[0], rows.fold or s.NULL), s.equal(own[1], text)), left=True))
        key = s.coalesce(own[1], key)
    joins.append(s.join(owners.named("owners"), s.every(s.equal(fold, rows.fold or s.NULL), s.equal(segment, key))))
    emphasis = s.case(*((s.text(k), dialect.number(e)) for k, e in sample.emphasis.items()), of=rows.class_text())
    actual = folds.actual_position(rows, Classes(counts.classes, spec.label_type))
    values = [sample.row, class_, actual, s.multiply(rows.weight or s.NULL, emphasis), offset, number]
    added = [Column.typed(rows.source.fresh_name(f"_line{i}"), "DOUBLE") for i in range(len(values))]
    columns = list(dict.fromkeys(rows.source.column(feature.column) for feature in spec.features))
    heading = [column.sql for column in added]
    query = s.select(
        *(column.sql for column in columns), *renamed(values, heading), source=rows.source.named(), joins=joins
    )
    return replace(rows.source.derived(query, [*columns, *added]), leases=(rows.source, owners)), heading


def _marked(level: Sql) -> Sql:
    """A level as a key that is never NULL: blank for a gap, and otherwise its text after a mark."""
    return s.coalesce(s.concat(s.text("="), level), s.text(""))


def _indexed(
    dialect: Dialect, cells: pd.DataFrame, bin_places: Mapping[Feature, Sql], owner: Sql
) -> Iterator[tuple[TermKey, Sql]]:
    """Each table of bins as a list, with a run for each owner that ends in the term of a gap."""
    places = cells.groupby(["feature", "statistic"]).indices
    owners, bins, values = (cells[name].to_numpy() for name in ("owner", "level", "value"))
    for feature, own in bin_places.items():
        size = len(feature.edges) + 2
        place = s.add(s.multiply(owner, s.integer(size)), own)
        for term in _TABLES:
            if (lines := places.get((feature.name, term))) is not None:
                offsets = [int(level) if isinstance(level, str) else size - 1 for level in bins[lines]]
                items = np.bincount(owners[lines] * size + offsets, values[lines]).round(_DIGITS)
                yield (feature.name, term), dialect.call("element", dialect.numbers(items.tolist()), place)


def _look_up(
    engine: Engine,
    pipeline: Pipeline,
    cells: pd.DataFrame,
    levels: Mapping[Feature, Sql],
    owner: Sql,
    terms: Sequence[TermKey],
) -> dict[TermKey, Sql]:
    """Add the steps that give each line its tables' terms, by one join for each column."""
    if not levels:
        return {}
    places = {feature.name: place for place, feature in enumerate(levels)}
    cells = cells.assign(place=cells["feature"].map(places), level=("=" + cells["level"].astype(object)).fillna(""))
    wide = (
        cells.dropna(subset="place").set_index(["place", "owner", "level", "statistic"])["value"].unstack(fill_value=0)
    )
    columns = [pipeline.names.like("table") for _ in range(3 + len(_TABLES))]
    frame = wide.reindex(columns=list(_TABLES), fill_value=0.0).reset_index().set_axis(columns, axis=1)
    if frame.empty:
        return {}
    held = relations.stage(
        engine, s.select(s.STAR, source=(given := with_integers(engine, frame, columns[:2])).named()), given
    )
    step = pipeline.add("tables", s.select(s.STAR, source=held.named()))
    pipeline.compute_at_each_use("tables")
    pipeline.leases.append(held)
    found: dict[TermKey, Sql] = {}
    lookups = []
    for place, (feature, level) in enumerate(levels.items()):
        own = [s.column(name, f"table{place}") for name in columns]
        match = s.every(*map(s.equal, own, [s.integer(place), owner, level]))
        wanted = {
            (feature.name, term): value
            for term, value in zip(_TABLES, own[3:], strict=True)
            if (feature.name, term) in terms
        }
        names = {key: pipeline.names.like("term") for key in wanted}
        lookups.append(
            Lookup(
                [s.join(s.table(step, alias=f"table{place}"), match, left=True)],
                {names[key]: wanted[key] for key in wanted},
            )
        )
        found |= {key: s.column(name) for key, name in names.items()}
    pipeline.look_up("lookups", lookups)
    return found
