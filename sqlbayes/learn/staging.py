"""The labelled rows as a sparse design matrix in the engine: an entry for each cell that a row falls in.

A cell is a bin, a level, a word or a number's coefficient. In the long form a pass is the same short query
however many columns there are. In the wide form, a row's bins and levels are columns of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sqlglot import exp

from sqlbayes.count import estimation, folds
from sqlbayes.engines import Engine
from sqlbayes.judge.rows import LOT
from sqlbayes.learn.design import Design
from sqlbayes.learn.relations import LABEL, PLACE, ROW, WEIGHT, numbered, renamed, stage, with_integers
from sqlbayes.model.features import Feature, copied_to
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.statistics import Key, Statistics
from sqlbayes.model.words import Splitter
from sqlbayes.query import syntax as s
from sqlbayes.query.profile import POSITION, VALUE, unpivot
from sqlbayes.query.relation import Column, Relation
from sqlbayes.query.syntax import Query, Sql
from sqlbayes.score.families.learned import Learned, known_levels
from sqlbayes.score.families.naive_bayes import level_of
from sqlbayes.score.parameters import bin_levels, special_levels
from sqlbayes.score.shapes import lookup

_MAX_LISTED = 32
"""More levels are looked up by a join."""


@dataclass(frozen=True, eq=False)
class Block:
    """The consecutive cells of one column."""

    feature: Feature
    levels: pd.Index
    start: int

    @property
    def cells(self) -> slice:
        return slice(self.start, self.start + len(self.levels))


@dataclass(frozen=True, eq=False)
class _Entries:
    cell: Sql
    source: Sql
    amount: Sql | None = None
    joins: Sequence[exp.Join] = ()


class Stager:
    """Gives cells to columns, and then stages their entries. Cell 0 is the intercept's."""

    def __init__(self, engine: Engine, rows: Labelled, family: Learned, counts: Statistics) -> None:
        self.engine, self.reader, self.size = engine, rows.reader, 1
        self._family, self._counts = family, counts
        given = [rows.read(feature) for feature in family.features]
        self._columns = {
            feature.name: copied_to(f"x{place}", column)
            for place, (feature, column) in enumerate(zip(family.features, given, strict=True))
        }
        self.source = self._numbered(rows, given)
        """`row`, `lot`, `label`, `weight` and the features' columns."""
        self._inputs = [self.source]
        self._parts: list[_Entries] = []
        self._ranges, self._cells = [slice(0, 1)], [s.integer(0)]
        self._lookups: list[exp.Join] = []

    def column(self, feature: Feature) -> Column:
        return self._columns[feature.name]

    def tables(self, features: Sequence[Feature]) -> list[Block]:
        """Give a cell to each bin, level or word of the columns, and to a missing value."""
        spec = self._family.spec
        binned = [self._block(f, bin_levels(f.edges, special_levels(spec, f))) for f in features if f.is_number]
        words = estimation.vocabularies(spec, self._counts)
        others = [
            self._block(feature, words[feature.name] if feature.is_text else known_levels(self._counts, feature))
            for feature in features
            if not feature.is_number
        ]
        levelled = [block for block in others if not block.feature.is_text]
        self._ranges += (block.cells for block in (*binned, *levelled))
        self._cells += (*map(self._bin_cell, binned), *map(self._level_cell, levelled))
        for block in others:
            if block.feature.is_text and len(block.levels):
                known = s.join(self._known(block).named("known"), s.equal(s.column("level"), VALUE))
                self._parts.append(_Entries(PLACE, self._words(block.feature), joins=[known]))
        return [*binned, *others]

    def numbers(self, features: Sequence[Feature], values: Sequence[Sql], levels: pd.Index) -> list[Block]:
        """Give two cells to each column: one whose amount is the value, and one for when that is missing."""
        if features:
            cell = s.add(s.integer(self.size), s.multiply(s.integer(2), POSITION), s.flag(s.is_null(VALUE)))
            self._parts.append(_Entries(cell, self.unpivoted(values), amount=s.coalesce(VALUE, s.integer(1))))
        return [self._block(feature, levels) for feature in features]

    def unpivoted(self, values: Sequence[Sql], *carried: Sql) -> Sql:
        return unpivot(self.engine.dialect, self.source.named(), values, ROW, *carried)

    def long_design(self) -> Design:
        cells = unpivot(self.engine.dialect, s.subquery(self._wide(), "wide"), numbered("cell", len(self._cells)), ROW)
        known = s.subquery(s.select(ROW, VALUE, source=cells, where=s.not_null(VALUE)), "known")
        rows = self.source.derived(s.select(ROW, LOT, LABEL, WEIGHT, source=self.source.named()))
        return self._design(rows, [_Entries(VALUE, known), *self._parts])

    def wide_design(self) -> Design:
        """Only words are entries."""
        rows = stage(self.engine, self._wide(), *self._inputs)
        return replace(self._design(rows, self._parts), ranges=tuple(self._ranges))

    def _wide(self) -> Query:
        cells = renamed((s.cast(cell, "INTEGER") for cell in self._cells), numbered("cell", len(self._cells)))
        return s.select(ROW, LOT, LABEL, WEIGHT, *cells, source=self.source.named(), joins=self._lookups)

    def _design(self, rows: Relation, parts: Sequence[_Entries]) -> Design:
        one = self.engine.dialect.number(1)
        has_amounts = any(part.amount for part in parts)
        queries = [
            s.select(
                ROW,
                s.named(s.cast(part.cell, "INTEGER"), "cell"),
                *([s.named(part.amount or one, "amount")] if has_amounts else []),
                source=part.source,
                joins=part.joins,
            )
            for part in parts
        ]
        entries = (stage(self.engine, s.union_all(queries), *self._inputs),) if parts else ()
        return Design(self.engine, rows, entries, has_amounts, self._counts.vector(Key("count")))

    def _numbered(self, rows: Labelled, given: Sequence[Column]) -> Relation:
        dialect = self.engine.dialect
        label = rows.class_position(self._counts.classes)
        columns = [LABEL, WEIGHT, *(column.sql for column in self._columns.values())]
        values = renamed([label, rows.weight or dialect.number(1), *(column.sql for column in given)], columns)
        chosen = s.subquery(s.select(*values, source=rows.rows()), "chosen")

        # A sample goes by the lots, which follow from the rows' values and never from their order. Each copy of a
        # row has a lot of its own.
        hashed, copy = s.column("hashed"), s.column("copy")
        chosen = s.subquery(
            s.select(s.named(dialect.call("shuffle", columns), hashed.name), s.STAR, source=chosen), "hashes"
        )
        numbered_copy = s.named(s.over(s.function("ROW_NUMBER"), partition=[hashed], order=[LABEL]), copy.name)
        chosen = s.subquery(s.select(numbered_copy, s.STAR, source=chosen), "copies")
        lot = s.named(folds.lot(dialect, [hashed, copy]), LOT.name)
        chosen = s.subquery(s.select(lot, *columns, source=chosen), "drawn")

        def with_number(number: Sql) -> Query:
            return s.select(s.named(number, "row"), s.STAR, source=chosen)

        query = with_number(dialect.call("row_key" if dialect.can("row_key") else "row_number"))
        staged = stage(self.engine, query, rows.source)
        if staged.rows is not query:
            return staged
        # Nothing could be stored, so each scan must number the rows alike.
        return replace(staged, rows=with_number(s.over(s.function("ROW_NUMBER"), order=[LOT, *columns])))

    def _block(self, feature: Feature, levels: pd.Index) -> Block:
        self.size += len(levels)
        return Block(feature, levels, self.size - len(levels))

    def _bin_cell(self, block: Block) -> Sql:
        column, specials = self.column(block.feature), special_levels(self._family.spec, block.feature).values()
        value, known = self.reader.number(column), self.reader.known_number(column)  # Counting has refused infinity.
        return lookup.bin_place(self.engine.dialect, value, block.feature.edges, specials, block.start, known)

    def _level_cell(self, block: Block) -> Sql:
        """NULL for a level that is too rare to have one."""
        level = s.coalesce(level_of(block.feature, self.column(block.feature), self.reader), s.text(block.levels[-1]))
        if len(block.levels) <= _MAX_LISTED:
            cells = enumerate(block.levels, block.start)
            return s.case(*((s.text(text), s.integer(cell)) for cell, text in cells), of=level)
        name = f"known{block.start}"
        self._lookups.append(s.join(self._known(block).named(name), s.equal(s.column("level", name), level), left=True))
        return s.function("NULLIF", s.column(PLACE.name, name), s.integer(0))  # ClickHouse fills a gap with 0.

    def _words(self, feature: Feature) -> Sql:
        text, once = self.reader.text(self.column(feature)), self._family.counts_each_word_once(feature)
        words = Splitter.of(self.engine.dialect, self._family.spec).each(feature, text, distinct=once)
        query = s.select(ROW, s.named(words, "value"), source=self.source.named())
        return s.subquery(query, "cells")

    def _known(self, block: Block) -> Relation:
        """Each `level` and its cell."""
        frame = pd.DataFrame({"level": block.levels.to_numpy(dtype=object), PLACE.name: np.r_[block.cells]})
        self._inputs.append(with_integers(self.engine, frame, [PLACE.name]))
        return self._inputs[-1]
