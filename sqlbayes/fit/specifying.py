"""From a source to a spec: which columns, of which types, with which bins."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlbayes.count import counting
from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, listed, quoted, warn
from sqlbayes.fit import inference, observations
from sqlbayes.fit.inference import any_row, profiles
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.options import Options
from sqlbayes.model.spec import MAX_BLOCK_FEATURES, MAX_FEATURES, Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.score import families


def labelled(engine: Engine, source: Relation, spec: Spec) -> Labelled:
    """The rows of a source that a model of this spec learns from."""
    weight = spec.options.weight
    return Labelled(
        engine.dialect,
        source,
        source.column(spec.target, "target"),
        None if weight is None else source.column(weight, "weight"),
        origin=spec.label_origin,
        by=spec.by,
    )


def _unspecified(engine: Engine, source: Relation, target_name: str, options: Options) -> Labelled:
    """The rows to learn from, before there are features."""
    target = source.column(target_name, "target")
    weight = None if options.weight is None else source.column(options.weight, "weight")
    rows = Labelled(engine.dialect, source, target, weight)
    if weight and not weight.storage.is_number:
        raise Error(f"The weight {quoted(weight.name)} must be a numeric column. Cast it, or name another.")
    rows.reader.text(target)  # Refuses a nested one.
    return rows


def _given_types(source: Relation, options: Options) -> dict[Column, str]:
    given = {source.column(name, "column of types"): kind for name, kind in (options.types or {}).items()}
    for name in options.edges:
        if given.setdefault(column := source.column(name, "column of bins"), "binned") != "binned":
            raise Error(f"The column {quoted(column.name)} has bin edges, so its type must be 'binned'.")
    return given


def further_types(
    engine: Engine, source: Relation, target_name: str, options: Options
) -> tuple[dict[str, str], list[str]]:
    """What only the blend and `auto` infer: the types of times, sets and short texts, and the columns of periods."""
    rows, given = _unspecified(engine, source, target_name, options), _given_types(source, options)
    found = inference.further_types(
        engine, rows, [c for c in _candidates(rows, options, list(given)) if c not in given]
    )

    def fits(column: Column, name: str) -> bool:
        parts = (f"{column.name}.{transform.name}" for transform in families.column_type(name).transforms)
        return not (name == "set" and options.words) and not any(map(source.has, parts))

    times = [column for column, name in found.items() if name == "time" and options.features is None]
    periods = [column for column in times if inference.is_period(engine, rows, column)]
    types = {column.name: name for column, name in found.items() if column not in periods and fits(column, name)}
    return types, [column.name for column in periods]


def specify(engine: Engine, source: Relation, target_name: str, options: Options) -> Spec:
    """The spec, but for the bin edges that follow from the rows."""
    counting.check_options(options)
    rows, given = _unspecified(engine, source, target_name, options), _given_types(source, options)
    target = rows.target
    weight = rows.weight_column
    by = _segment_column(source, options)
    kind = families.kind(options.kind)
    edges = {source.column(name): values for name, values in options.edges.items()}
    candidates = _candidates(rows, options, list(given))
    _warn_of_excluded(source, options, list(given))
    named = {*given, *map(source.column, options.features or ())} & set(candidates)
    entity, identifiers = observations.find_entity(engine, rows, options, _reserved(rows, options), named)
    objections = {column.name: inference.IDENTIFIERS for column in candidates if column in identifiers}
    if kind.is_blend:
        others = replace(options, exclude=(*(options.exclude or ()), *objections))
        further, periods = further_types(engine, source, target_name, others)
        given |= {source.column(name): type_name for name, type_name in further.items()}
        objections |= dict.fromkeys(periods, inference.PERIODS)
    candidates = [column for column in candidates if column.name not in objections]
    inferred, more = _inferred(engine, rows, [c for c in candidates if c not in given], options)
    types = {column: name for column in candidates if (name := given.get(column) or inferred.get(column))}
    if not types:
        if not engine.rows(s.select(s.integer(1), source=rows.rows(limit=1))):
            raise no_rows(rows)
        raise Error(f"There is no column in {source.description} to learn from. Add one, or name it in features.")

    # The features now say which columns there are, of which types and with which edges.
    kept = replace(options, features=None, exclude=None, types=None, entity=None)
    kept = replace(kept, weight=weight.name if weight else None, by=by.name if by else None)
    kept = replace(kept, calibrate=options.calibrate and not kind.is_blend)
    unused = (column.name for column in source.columns if column not in types and column not in (target, weight, by))
    features = (f for column, name in types.items() for f in _features(engine, rows, column, name))
    spec = Spec(
        target.name,
        target.type,
        tuple(replace(feature, edges=edges.get(source.column(feature.column), ())) for feature in features),
        kind,
        replace(kept, bins=None) if options.bin_count == Options(options.kind).bin_count else kept,
        left_out={name: (objections | more).get(name, "excluded") for name in unused},
        by=next(_features(engine, rows, by, "categorical")) if by else None,
        entity=entity.name if entity else None,
    )
    _check(spec)
    return (
        replace(spec, row_weight=observations.row_weight(engine, spec, rows)) if "frequencies" in kind.options else spec
    )


def _segment_column(source: Relation, options: Options) -> Column | None:
    return None if options.by is None else source.column(options.by, "column of segments")


def _features(engine: Engine, rows: Labelled, column: Column, type_name: str) -> Iterator[Feature]:
    column_type = families.column_type(type_name)
    for transform in column_type.transforms or [None]:
        if transform and transform.applies and not any_row(engine, rows, transform.applies(rows.reader, column)):
            continue
        feature = Feature(column.name, column_type, transform)
        has_levels = column_type.reads is Reads.LEVELS
        yield replace(feature, origin=rows.read(feature).storage.origin) if has_levels else feature


def _check(spec: Spec) -> None:
    if twice := [name for name, uses in Counter(feature.name for feature in spec.inputs).items() if uses > 1]:
        raise Error(f"The column {listed(twice)} has the name of a part of another column. Rename it in a query.")
    if spec.options.words and (sets := [f.name for f in spec.features if f.type.reads is Reads.ELEMENTS]):
        raise Error(f"A vocabulary of given words is for text, and cannot serve the set {listed(sets)}. Give a number.")
    if not spec.kind.is_blend and (numbers := [f.name for f in spec.features if f.type.name == "number"]):
        raise Error(
            f"The type 'number' of {listed(numbers)} is a blend's. Make it 'gaussian' or 'binned', or use the blend."
        )
    if len(spec.block) > MAX_BLOCK_FEATURES:
        raise Error(
            f"{spec.kind.name} takes at most {MAX_BLOCK_FEATURES} gaussian columns, as it needs every pair, but "
            f"there are {len(spec.block):,}. Choose some with features, or use kind='naive_bayes'."
        )


def no_rows(rows: Labelled) -> Error:
    weighed = ", a positive weight" if rows.weight_column else ""
    return Error(
        f"There are no rows in {rows.source.description} to learn from. "
        f"Each needs a label in {quoted(rows.target.name)}{weighed}."
    )


def _reserved(rows: Labelled, options: Options) -> dict[Column, str]:
    """The columns that have a role other than a feature's."""
    reserved, by = {rows.target: "the target"}, _segment_column(rows.source, options)
    if by:
        rows.reader.text(by)  # Refuses a nested one.
    for column, role in ((rows.weight_column, "the weight"), (by, "the column of segments")):
        if column and reserved.setdefault(column, role) != role:
            raise Error(f"The column {quoted(column.name)} cannot be both {reserved[column]} and {role}.")
    return reserved


def _warn_of_excluded(source: Relation, options: Options, typed: Sequence[Column]) -> None:
    excluded = set(map(source.column, options.exclude or ()))
    if idle := [column.name for column in (*typed, *map(source.column, options.features or ())) if column in excluded]:
        warn(f"Left out {listed(dict.fromkeys(idle))}, which exclude names, although features, types or bins does too.")


def _candidates(rows: Labelled, options: Options, typed: Sequence[Column]) -> list[Column]:
    source = rows.source
    reserved = _reserved(rows, options)
    excluded = {source.column(name, "excluded column") for name in options.exclude or ()}
    asked = None if options.features is None else {source.column(name, "feature") for name in options.features}
    for column in (*typed, *(asked or ())):
        if column in reserved:
            raise Error(f"The column {quoted(column.name)} is {reserved[column]}, so it cannot be a feature too.")
        if asked is not None and column not in asked:
            raise Error(f"The column {quoted(column.name)} has a type or bins, but is not in features. Add it there.")
    chosen = [c for c in source.columns if c not in reserved and c not in excluded and (asked is None or c in asked)]
    if len(chosen) > MAX_FEATURES:
        raise Error(
            f"A model takes at most {MAX_FEATURES:,} columns, but {source.description} has {len(chosen):,}. "
            "Choose some with features."
        )
    return chosen


def _inferred(
    engine: Engine, rows: Labelled, columns: Sequence[Column], options: Options
) -> tuple[dict[Column, str], dict[str, str]]:
    """The types of the columns to use, and by name why each of the others is left out."""
    found = profiles(engine, rows, [c for c in columns if c.storage not in (Storage.DATE, Storage.OTHER)])
    types, objections = {}, {}
    for column in columns:
        verdict = inference.verdict(column, found.get(column), has_block=bool(families.kind(options.kind).block))
        if verdict.objection and options.features is None:
            objections[column.name] = verdict.objection
        else:
            declared = column.name in rows.source.levelled and column.storage.is_number
            is_number = verdict.type == "gaussian" and options.kind == "blend"
            types[column] = "categorical" if declared else "number" if is_number else verdict.type
    if types or set(objections.values()) != {inference.EMPTY}:  # Else there may be no rows, an error of its own.
        for objection in dict.fromkeys(objections.values()):
            names = [name for name, why in objections.items() if why == objection]
            holds = "it holds" if len(names) == 1 else f"these {counted(len(names), 'column')} hold"
            remedy = inference.remedy(objection, [rows.source.column(name) for name in names])
            warn(f"Left out {listed(names)}: {holds} {objection}. {remedy}".strip())
    return types, objections
