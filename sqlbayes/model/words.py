"""The words of a text, and the elements of a set: the rules, and SQL that follows them."""

import re
from dataclasses import dataclass

from sqlglot import exp

from sqlbayes.model.features import Feature
from sqlbayes.model.spec import Fitted, Spec
from sqlbayes.model.statistics import Key
from sqlbayes.query import syntax as s
from sqlbayes.query.dialects import Dialect, letters
from sqlbayes.query.reader import Reader
from sqlbayes.query.syntax import Sql

PAIRS = 2
"""The `word_rule` by which a word of a script without spaces is a pair of characters, and not a whole run."""
UNSPACED = re.compile(letters.UNSPACED)


@dataclass(frozen=True)
class Splitter:
    """Splits texts as a model does. A setting is SQL where only the running query knows it."""

    dialect: Dialect
    word_rule: int | Sql
    ngrams: int | Sql

    @classmethod
    def of(cls, dialect: Dialect, spec: Spec) -> "Splitter":
        return cls(dialect, spec.word_rule, spec.options.ngrams)

    def each(self, feature: Feature, text: Sql, *, distinct: bool) -> Sql:
        """A row for each word of the feature's text, some of which may be empty or NULL.

        It stands alone in a select list, unless the dialect `joins_words`.
        """
        if not feature.is_phrased:
            return self.dialect.call("each_distinct", self.dialect.call("elements", text))
        return self.dialect.call("each_distinct" if distinct else "each_item", self._phrases(text))

    def selected(self, feature: Feature, text: Sql, *, distinct: bool) -> tuple[Sql, list[exp.Join]]:
        """The same in any dialect: what to select, and what to join for that."""
        each = self.each(feature, text, distinct=distinct)
        if self.dialect.joins_words:
            return s.cast(s.column("value", "split"), "VARCHAR"), [s.join(s.named(each, "split"))]
        return each, []

    def listed(self, feature: Feature, text: Sql) -> Sql:
        """The same words as a list, with their repeats."""
        return self._phrases(text) if feature.is_phrased else self.dialect.call("elements", text)

    def _phrases(self, text: Sql) -> Sql:
        text = Reader(self.dialect).one_form(text)
        words = self.dialect.call("word_list", self._paired(text), text)
        if isinstance(self.ngrams, int):
            return words if self.ngrams == 1 else self.dialect.call("phrases", words, s.integer(self.ngrams))
        has_phrases = s.compare(self.ngrams, ">", s.integer(1))
        return s.case((has_phrases, self.dialect.call("phrases", words, self.ngrams)), otherwise=words)

    def _paired(self, text: Sql) -> Sql:
        tests = [self.dialect.call("has_unspaced", text)]
        if not isinstance(self.word_rule, int):
            tests.append(s.equal(self.word_rule, s.integer(PAIRS)))
        elif self.word_rule != PAIRS:
            return text
        return s.case((s.every(*tests), self.dialect.call("paired", text)), otherwise=text)


def has_unspaced_words(fitted: Fitted) -> bool:
    """Whether the model holds a word on which the two rules differ."""
    phrased = [feature for feature in fitted.spec.features if feature.is_phrased]
    lists = [fitted.counts.grid(Key("rows_with", feature.name)).levels.tolist() for feature in phrased]
    return bool(phrased) and any(UNSPACED.search("".join(words)) for words in [*lists, fitted.spec.options.words])
