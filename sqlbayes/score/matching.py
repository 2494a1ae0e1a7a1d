"""Matching a source to a model: how a file's columns are read for it, and warnings of values that it cannot use."""

from collections.abc import Sequence

from sqlbayes.engines import Engine
from sqlbayes.errors import Error, counted, quoted, warn
from sqlbayes.io.files.table import Hints
from sqlbayes.io.sources import sample
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Grid, Key, ratio
from sqlbayes.model.words import Splitter
from sqlbayes.query import profile
from sqlbayes.query import syntax as s
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Relation, Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.query.values import by_loose_text, loose_text
from sqlbayes.score import families

_SAMPLE = 1_000
_MAX_SAMPLED_CELLS = 50_000
_MAX_COUNTED_ROWS = 100_000
_MAX_VALUES = 5_000
_MAX_FOLDED_LEVELS = 100_000
_MIN_UNSEEN_ROWS, _LARGE_SHARE = 5, 0.2


def hints_for_fitting(target: str, options: Options) -> Hints:
    typed = (Feature(column, families.column_type(name)) for column, name in (options.types or {}).items())
    features = [feature for feature in typed if not feature.type.transforms]
    return Hints(
        numbers=[*(f.column for f in features if f.is_number), *options.edges, *filter(None, [options.weight])],
        texts=[f.column for f in features if f.is_text],
        codes=[target, *filter(None, [options.by]), *(f.column for f in features if f.type.reads is Reads.LEVELS)],
    )


def hints_for_model(spec: Spec) -> Hints:
    """A file is read by the model's types, not guessed afresh."""
    features = [feature for feature in spec.inputs if feature.transform is None]
    label = [spec.target] if spec.label_origin == "text" else []
    return Hints(
        numbers=[f.column for f in features if f.is_number],
        texts=[*(f.column for f in features if f.is_text or f.origin == "text"), *label],
    )


def warn_of_unseen_values(engine: Engine, fitted: Fitted, source: Relation) -> None:
    """Judge each column of levels or words by a sample of the rows."""
    reader, features = Reader(engine.dialect), fitted.spec.features
    _check_numbers(engine, fitted, source)
    _check_parsed(engine, fitted, source)
    levelled, texts = [f for f in features if f.is_level], [f for f in features if f.is_text]
    if not (levelled or texts):
        return
    size = max(100, min(_SAMPLE, _MAX_SAMPLED_CELLS // len(features)))

    def first(limit: int) -> Relation:
        return source.derived(s.select(s.STAR, source=source.named(), limit=limit))

    if levelled:
        # Counting a query, a text file or a server's table would read all of it before the first row is scored.
        (known_rows,) = engine.aggregates([s.count()], first(_MAX_COUNTED_ROWS).named())
        if known_rows == _MAX_COUNTED_ROWS and ((source.ordered and not source.read_once) or engine.row_key(source)):
            rows = sample(engine, source, size).named("some")
        else:
            rows = sample(engine, first(_MAX_COUNTED_ROWS), size, known_rows).named("some")
        found: list[dict[str, float]] = [{} for _ in levelled]
        values = [_level(reader, fitted, source, feature) for feature in levelled]
        for position, value, count in engine.rows(profile.value_counts(engine.dialect, rows, values)):
            found[position][value] = count
        for feature, counts in zip(levelled, found, strict=True):
            _check_levels(feature, fitted.counts.grid(Key("count", feature.name)), counts)
    for feature in texts:
        known = fitted.counts.grid(Key("rows_with", feature.name)).levels
        text = reader.text(feature.read(reader, source))
        split = Splitter.of(engine.dialect, fitted.spec).each(feature, text, distinct=True)
        for some in (first(size).named("some"), source.named()):  # One known word clears a column.
            if known.isin(words := _commonest_words(engine, some, split)).any():
                break
        else:
            if words:
                _warn_of_nothing_seen(feature, words[0])


def _check_levels(feature: Feature, trained: Grid, counts: dict[str, float]) -> None:
    values = sorted(filter(None, counts), key=lambda value: (-counts[value], value))
    is_small = len(trained.levels) <= _MAX_FOLDED_LEVELS
    levels = (
        trained.levels if is_small else trained.levels[trained.levels.isin([*values, *map(loose_text, values)])]
    ).tolist()
    known = {"true", "false"} if feature.type.reads is Reads.BOOLEANS else set(levels)
    alike = by_loose_text(levels) if feature.origin == "text" else {}
    if not (unseen := [value for value in values if value not in known and loose_text(value) not in alike]):
        return
    rows, unseen_rows = sum(counts.values()), sum(counts[value] for value in unseen)
    # By Good and Turing, new rows bring new levels about as often as training rows had a level to themselves.
    sizes = trained.values.sum(axis=1)
    expected = float(ratio(sizes[sizes <= 1].sum(), sizes.sum()))
    is_large = unseen_rows >= _MIN_UNSEEN_ROWS and unseen_rows / rows > _LARGE_SHARE + expected
    if len(unseen) == len(values):
        _warn_of_nothing_seen(feature, unseen[0])
    elif is_large:
        warn(
            f"About {unseen_rows / rows:.0%} of the values in the column {quoted(feature.name)} were not seen in "
            f"training, and add no evidence. It holds {quoted(unseen[0])}. Check how it is spelled or coded."
        )


def _warn_of_nothing_seen(feature: Feature, example: str) -> None:
    warn(
        f"Nothing in the column {quoted(feature.name)} was seen in training, so it adds no evidence. "
        f"It holds {quoted(example)}, for one. Check how it is spelled or coded."
    )


def weight_column(fitted: Fitted, source: Relation) -> Column | None:
    """The model's weight column, if the source has it."""
    name = fitted.spec.options.weight
    return source.column(name) if name and source.has(name) else None


def checked_weight(engine: Engine, fitted: Fitted, source: Relation) -> Sql | None:
    """A row's weight, if the source has the model's weight column. It is NULL where that is no frequency."""
    column, name = weight_column(fitted, source), fitted.spec.options.weight
    if column is None:
        return None
    given = Reader(engine.dialect).finite_number(column)
    weight = s.case((s.compare(given, ">=", s.integer(0)), given))
    rows, weighed, total = engine.aggregates([s.count(), s.count(weight), s.total(weight)], source.named())
    if rows and not total:
        raise Error(
            f"The weight {quoted(name)} is above 0 in no row of {source.description}. Fill it in, or leave the "
            "column out to count each row once."
        )
    if weighed < rows:
        warn(f"Left out {counted(rows - weighed, 'row')} whose weight {quoted(name)} is missing, negative or infinite.")
    return weight


def _level(reader: Reader, fitted: Fitted, source: Relation, feature: Feature) -> Sql:
    """A row's level, or if it can have none its own text."""
    column, origin = feature.read(reader, source), feature.level_origin
    level = reader.level(column, origin, fitted.counts.grid(Key("count", feature.name)).levels)
    return level if origin == "text" else s.coalesce(level, s.case((reader.is_filled(column), reader.text(column))))


def _commonest_words(engine: Engine, rows: Sql, split: Sql) -> list[str]:
    cells = s.subquery(s.select(s.named(split, "value"), source=rows), "cells")
    query = s.select(
        profile.VALUE,
        source=cells,
        where=s.compare(profile.VALUE, "<>", s.text("")),
        group=[profile.VALUE],
        order=[s.descending(s.count()), profile.VALUE],
        limit=_MAX_VALUES,
    )
    return [level for (level,) in engine.rows(query)]


def _check_numbers(engine: Engine, fitted: Fitted, source: Relation) -> None:
    reader = Reader(engine.dialect)
    columns = [feature.read(reader, source) for feature in fitted.spec.features if feature.is_number]
    unread = [
        (column, s.every(reader.is_filled(column), s.is_null(reader.number(column))), "text that is no number")
        for column in columns
        if column.storage is Storage.TEXT
    ]
    _warn_of_unread(engine, source, unread)


def _check_parsed(engine: Engine, fitted: Fitted, source: Relation) -> None:
    unread = [
        (text, condition, f"what is no {feature.type.parser.what}")
        for feature in {feature.column: feature for feature in fitted.spec.features}.values()
        if feature.type.parser
        for text, condition, _ in feature.faults(Reader(engine.dialect), source)
    ]
    _warn_of_unread(engine, source, unread)


def _warn_of_unread(engine: Engine, source: Relation, unread: Sequence[tuple[Column, Sql, str]]) -> None:
    """Each has a column of text, the condition that a value of it cannot be read, and what that value then is."""
    values = [s.case((condition, Reader(engine.dialect).text(column))) for column, condition, _ in unread]
    found = engine.aggregates(
        [fact for value in values for fact in (s.count(value), s.function("MIN", value))], source.named()
    )
    for (column, _, what), size, example in zip(unread, found[::2], found[1::2], strict=True):
        if size:
            warn(
                f"The column {quoted(column.name)} holds {what} in {counted(size, 'row')}, such as "
                f"{quoted(example)}. There it counts as missing."
            )
