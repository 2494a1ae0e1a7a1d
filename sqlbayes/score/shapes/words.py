"""A term that sums a grid's values over the words of a text, in one of three forms.

`Joined` reads the rows a second time, where a reader's filter does not reach. So a view takes one of the others if
its engine has one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from sqlbayes.model.features import Feature
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.naming import plain
from sqlbayes.query.relation import Storage
from sqlbayes.query.syntax import Sql
from sqlbayes.score.parameters import Parameters
from sqlbayes.score.scope import Scope

_WORD = s.column("word")


@dataclass
class Words(ABC):
    parameters: Parameters
    feature: Feature
    grid: Key
    text: Sql
    distinct: bool

    @cached_property
    def alias(self) -> str:
        return self.parameters.pipeline.names.like(self.feature.name, "words")

    @abstractmethod
    def sums(self) -> list[Sql]:
        """A value per class, for the step that has the joins of `close`."""

    @abstractmethod
    def close(self) -> list[exp.Join]:
        """Add the steps that the `sums` need, and give the joins."""


def of(scope: Scope, feature: Feature, grid: Key, *, distinct: bool) -> Words:
    """The grid's values at the words of the column, or at its distinct words."""

    def build() -> Words:
        parameters, pipeline, text = scope.parameters, scope.pipeline, scope.reader.text(scope.column(feature))
        words: Words
        # Regrouping shuffles the rows, which only a view may do.
        if pipeline.filtered and pipeline.in_view and scope.dialect.can("unique"):
            words = _Regrouped(parameters, feature, grid, text, distinct)
            scope.first_steps.append(words.close)
            return words
        if pipeline.filtered and scope.dialect.can("index"):
            words = _Indexed(parameters, feature, grid, scope.text(feature), distinct)
        else:
            digest = scope.input(lambda: scope.dialect.call("digest", text), feature.name, "key")
            words = Joined(parameters, feature, grid, scope.text(feature), distinct, digest)
        scope.last_steps.append(words.close)
        return words

    return scope.once(grid, build)


@dataclass
class Joined(Words):
    """Each distinct text is split once, and the rows find its sums by a digest."""

    digest: Sql
    step: str = field(init=False)
    """Once closed, a row per known word: any `segment_keys`, `key` (the digest), `word`, and the class columns."""

    def sums(self) -> list[Sql]:
        return [s.or_zero(s.column(name, self.alias)) for name in self.parameters.class_columns]

    def close(self) -> list[exp.Join]:
        parameters, pipeline = self.parameters, self.parameters.pipeline
        splitter, settings = parameters.splitter(self.feature)
        name, key, segment_keys = plain(self.feature.name), s.column("key"), parameters.segment_keys
        read = {**segment_keys, "key": self.digest, "text": self.text}
        texts = s.select(*map(s.named, read.values(), read), source=s.table(pipeline.last), distinct=True)
        split, joins = splitter.selected(self.feature, s.column("text"), distinct=self.distinct)
        carried = (s.column(column, "texts") for column in (*segment_keys, "key"))
        each = s.select(*carried, s.named(split, "word"), source=s.subquery(texts, "texts"), joins=[*settings, *joins])
        if parameters.dialect.fence:  # Or SQLite may split each text again for every word that the model knows.
            s.fenced(each)
        found = pipeline.add(f"{name}_words", each, "the words of each distinct text")

        known = parameters.grid_step(self.grid)
        values = [s.column(column, known) for column in parameters.class_columns]
        owners = {column: s.column(column, found) for column in segment_keys}
        match = s.join(s.table(known), parameters.match(known, {**owners, parameters.level_column: _WORD}))
        matched = s.select(
            *map(s.named, owners.values(), owners), key, _WORD, *values, source=s.table(found), joins=[match]
        )
        self.step = pipeline.add(f"{name}_known_words", matched, "those that the model knows")

        own_key, group = parameters.key_column, list(map(s.column, owners))
        totals = (s.named(s.total(s.column(column)), column) for column in parameters.class_columns)
        summed = s.select(*group, s.named(key, own_key), *totals, source=s.table(self.step), group=[*group, key])
        sums = s.table(pipeline.add(f"{name}_sums", summed, "their terms, summed for each text"), alias=self.alias)
        return [s.join(sums, parameters.match(self.alias, {own_key: self.digest}), left=True)]


class _InColumns(Words):
    """Its steps put the sums beside the rows."""

    @cached_property
    def _columns(self) -> list[str]:
        return [self.parameters.pipeline.names.like(self.alias, text) for text in self.parameters.fitted.classes.texts]

    def sums(self) -> list[Sql]:
        return [s.or_zero(s.column(name)) for name in self._columns]

    def _once_each(self, items: Sql) -> Sql:
        is_distinct = self.distinct or not self.feature.is_phrased
        return self.parameters.dialect.call("distinct", items) if is_distinct else items


class _Regrouped(_InColumns):
    """A line per row and word, grouped into rows again. A filter passes a GROUP BY on its keys.

    It is closed before other steps add their columns, which would each have to be carried through.
    """

    def close(self) -> list[exp.Join]:
        parameters, pipeline, call = self.parameters, self.parameters.pipeline, self.parameters.dialect.call
        carried = [*(column.alias or column.name for column in pipeline.source.columns), *pipeline.added]
        keys = [column.alias or column.name for column in pipeline.filtered if column.storage is not Storage.OTHER]
        splitter, settings = parameters.splitter(self.feature)
        (identity,) = pipeline.compute("identified", identity=call("unique"))
        words = self._once_each(splitter.listed(self.feature, self.text))
        (word,) = pipeline.compute("each_word", settings, word=call("each_and_null", words))
        pipeline.added = pipeline.added[:-2]

        rows, known = pipeline.last, parameters.grid_step(self.grid)
        group = [s.column(name, rows) for name in keys]
        others = (s.named(s.function("ANY_VALUE", s.column(n, rows)), n) for n in carried if n not in keys)
        sums = (s.total(s.column(name, known)) for name in parameters.class_columns)
        match = s.join(s.table(known), parameters.match(known, {parameters.level_column: word}), left=True)
        columns = [*group, *others, *map(s.named, sums, self._columns)]
        pipeline.advance("word_sums", s.select(*columns, source=s.table(rows), joins=[match], group=[identity, *group]))
        pipeline.added += self._columns
        return []


class _Indexed(_InColumns):
    """The grid as an index of its words and a list per class, which the engine builds once and each row searches."""

    def close(self) -> list[exp.Join]:
        parameters, pipeline, call = self.parameters, self.parameters.pipeline, self.parameters.dialect.call
        splitter, settings = parameters.splitter(self.feature)
        read = self._lists()
        words = splitter.listed(self.feature, self.text)
        found = call("places", words, read("word"), _prefix(parameters.segment))
        places = {pipeline.names.like(self.feature.name, "places"): self._once_each(found)}
        (column,) = pipeline.extend("word_places", places, settings)
        sums = (call("sum_at", read(name), column) for name in parameters.class_columns)
        pipeline.extend("word_sums", dict(zip(self._columns, sums, strict=True)))
        return []

    def _lists(self) -> Callable[[str], Sql]:
        """Add a step of one row: the index as `word`, and the class columns as lists. Gives what reads a column."""
        parameters, call, place = self.parameters, self.parameters.dialect.call, s.column("_place")
        owner = parameters.segment and s.column(parameters.segment_column)
        word = s.concat(_prefix(owner), s.column(parameters.level_column))
        numbered = s.select(
            s.named(word, "_word"),
            s.named(s.over(s.function("ROW_NUMBER"), order=[word]), place.name),
            *map(s.column, parameters.class_columns),
            source=s.table(parameters.grid_step(self.grid)),
        )
        lists = {
            "word": call("index", s.column("_word"), place),
            **{name: call("collect", s.or_zero(s.column(name)), place) for name in parameters.class_columns},
        }
        query = s.select(*map(s.named, lists.values(), lists), source=s.subquery(numbered, "numbered"))
        step = parameters.pipeline.add(f"{plain(self.feature.name)}_index", query, "the same as lists, in one row")
        # A join would copy the lists into every row.
        return lambda name: s.subquery(s.select(s.column(name), source=s.table(step)))


def _prefix(segment: Sql | None) -> Sql:
    """What stands before a segment's words in an index. Its length keeps it apart from the word."""
    return s.concat(s.cast(s.function("LENGTH", segment), "VARCHAR"), segment) if segment else s.text("")
