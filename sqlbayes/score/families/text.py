"""Text, by each occurrence of a word or by each word's presence; and a set, whose words are its elements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sqlbayes.errors import listed, quoted
from sqlbayes.model.features import ColumnType, Feature, Parser, Reads
from sqlbayes.model.labelled import Labelled
from sqlbayes.model.spec import Fitted
from sqlbayes.model.statistics import LOG_ZERO, Array, Grid, Key
from sqlbayes.model.words import PAIRS, UNSPACED
from sqlbayes.query import syntax as s
from sqlbayes.query.reader import Reader
from sqlbayes.query.relation import Column, Storage
from sqlbayes.score.families.base import Family, Fault, Linear, Measure, Total, WordCount
from sqlbayes.score.scope import Scope, Scores, Term
from sqlbayes.score.shapes import words
from sqlbayes.score.shapes.words import Words

# What sql/steps/estimate has for the log of the absence of a word that every row of a class holds.
_LOG_REQUIRED = -1e7


class _Words(Family):
    options = ("smoothing", "vocabulary")

    def given_levels(self, feature: Feature) -> Sequence[str]:
        return self.spec.options.words

    def measures(self, rows: Labelled) -> Iterator[Measure]:
        reader = rows.reader
        for feature in self.features:
            text = reader.text(rows.read(feature))
            yield from (Fault(*fault) for fault in rows.faults(feature))
            yield Total(Key("count", feature.name), (text,))
            yield WordCount(feature, text, occurrences=feature.type.reads is Reads.WORDS)

    def remarks(self, fitted: Fitted) -> Iterator[str]:
        names, absent = listed(feature.name for feature in self.features), defaultdict(list)
        for phrase in self.spec.options.words:
            absent[self._why_absent(phrase.split(" "))].append(phrase)
        for why, odd in absent.items():
            if why:
                yield f"The vocabulary's {listed(odd, 3)} can never occur in {names}: {why}."
        for feature in self.features:
            if not len(self._logs(fitted, feature).levels):
                yield f"The column {quoted(feature.name)} holds no words, so it adds nothing."

    def _why_absent(self, phrase: list[str]) -> str | None:
        """Why no text can hold this entry of a given vocabulary, if none can."""
        if any(word.isascii() and not word.isalnum() for word in phrase):
            return "a word has only letters and digits"
        if len(phrase) > (most := self.spec.options.ngrams):
            return f"a word has only letters and digits, and ngrams={most} allows no longer phrase"
        if self.spec.word_rule == PAIRS and any(len(word) > 2 and UNSPACED.search(word) for word in phrase):
            return "in a script without spaces, a word is a pair of characters"
        return None

    @staticmethod
    def _logs(fitted: Fitted, feature: Feature) -> Grid:
        return fitted.parameters.grid(Key("log_probability", feature.name))

    def describe(self, fitted: Fitted) -> Iterator[tuple[Key, Array]]:
        for feature in self.features:
            logs = self._logs(fitted, feature)
            yield Key("probability", feature.name), Grid(logs.levels, np.exp(logs.values)).where(logs.levels.argsort())


class WordCounts(_Words):
    distribution, estimates = "text", ("vocabulary", "text")

    def terms(self, scope: Scope) -> Iterator[Term]:
        return (Term(found.feature.name, found.sums()) for found in self.evidence(scope))

    def evidence(self, scope: Scope) -> Iterator[Words]:
        return (words.of(scope, f, Key("log_probability", f.name), distinct=False) for f in self.features)

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        for feature in self.features:
            logs = self._logs(fitted, feature)
            yield Linear([f"{feature.name}={word}" for word in logs.levels], logs.values)


class WordPresence(_Words):
    """A constant per class for all words being absent, corrected for each word that is present."""

    distribution, estimates = "word_presence", ("vocabulary", "word_presence")

    def _scores(self, scope: Scope, feature: Feature) -> Scores:
        present = words.of(scope, feature, Key("log_odds", feature.name), distinct=True).sums()
        absent = scope.parameters.vector(Key("log_absence", feature.name))
        blank = (s.is_null(scope.text(feature)), s.integer(0))
        floor, impossible = scope.dialect.number(_LOG_REQUIRED / 2), scope.dialect.number(LOG_ZERO)
        sums = (s.add(*parts) for parts in zip(absent, present, strict=True))
        return [s.case(blank, (s.compare(total, "<", floor), impossible), otherwise=total) for total in sums]

    def terms(self, scope: Scope) -> Iterator[Term]:
        for feature in self.features:
            yield Term(feature.name, self._scores(scope, feature))

    def evidence(self, scope: Scope) -> Iterator[Term | Words]:
        rests = []
        for feature in self.features:
            present = words.of(scope, feature, Key("log_probability", feature.name), distinct=True)
            rests.append(list(map(s.subtract, self._scores(scope, feature), present.sums())))
            yield present
        yield Term("(absent words)", [s.add(*parts) for parts in zip(*rests, strict=True)])

    def linear(self, fitted: Fitted) -> Iterator[Linear]:
        for feature in self.features:
            odds = fitted.parameters.grid(Key("log_odds", feature.name))
            absent = fitted.parameters.vector(Key("log_absence", feature.name))
            yield Linear([None, *(f"{feature.name}={word}" for word in odds.levels)], np.vstack([absent, odds.values]))


def _list_text(reader: Reader, column: Column) -> s.Sql:
    if column.is_list or column.assumed or column.storage in (Storage.UNKNOWN, Storage.OTHER):
        return reader.dialect.call("list_text", column.sql)
    return reader.dialect.call("list_text", reader.text(column))


TEXT = ColumnType("text", Reads.WORDS, WordCounts)
WORD_PRESENCE = ColumnType("word_presence", Reads.DISTINCT_WORDS, WordPresence)
SET = ColumnType(
    "set", Reads.ELEMENTS, WordPresence, parser=Parser("list", '["a", "b"]', lambda column: column.is_list, _list_text)
)
