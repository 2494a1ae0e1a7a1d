"""The tables of a column of words: the log ratios of naive Bayes, and a correction for each word.

The log ratios are fitted as if each row had been left out of its words' counts. Else they would earn their weight
by remembering the labels. So they have a channel for each class, which takes a row's own influence back.
"""

from dataclasses import replace

import numpy as np

from sqlbayes.learn.passes import Channel, Design, is_class, scored_classes
from sqlbayes.learn.relations import WEIGHT
from sqlbayes.learn.scorecard.tables import Plain, Shaped, Shared, Sort, Table
from sqlbayes.learn.staging import Block
from sqlbayes.model.statistics import Floats, ratio
from sqlbayes.query import syntax as s

_RATIO, _LENGTH, _WORD = Sort("log ratio", 0.5), Sort("length", 1.0), Sort("word", 0.02)
_PRIOR_ROWS = (0.5, 4.0, 32.0)
"""How many rows' worth of the class shares each word starts with."""


def leaving_out(design: Design) -> Design:
    """The design with the channels that take back a row's label."""
    dialect = design.engine.dialect
    own = dialect.least(WEIGHT, dialect.number(1))  # A weight is a frequency: one of its rows is left out.

    def taking_back(k: int) -> Channel:
        # What an unscored class loses, the other gains.
        sign, scores = (-1, k) if k in design.scored else (1, design.scored[0])
        return Channel(scores, (s.integer(sign), own, is_class(k)))

    return replace(design, extra_channels=tuple(map(taking_back, range(design.classes))))


def tables(block: Block, counts: Floats, class_rows: Floats) -> list[Table]:
    if not len(counts):
        return []
    scored, free = len(scored_classes(len(class_rows))), np.array([False])
    terms = np.array([_log_ratio(counts, class_rows / class_rows.sum(), rows) for rows in _PRIOR_ROWS])
    # The number of words, as long texts would else lean toward the class that has more of them.
    length = np.full((len(counts), 1), np.sqrt(ratio(class_rows.sum(), counts.sum())))
    return [
        Shared(block.cells, (_RATIO,) * len(terms), np.ones(len(terms), dtype=bool), terms),
        Shaped(block.cells, (_LENGTH,), free, length, scored),
        Plain(block.cells, (_WORD,), free, np.arange(len(counts)), scored),
    ]


def _log_ratio(counts: Floats, shares: Floats, prior_rows: float) -> Floats:
    """ln P(class | word) − ln P(class) for each scored class, and then what a row of each class added to that."""
    own = counts.clip(max=1)
    others = counts - own + prior_rows * shares
    smoothed = others + own
    evidence = np.log(smoothed / smoothed.sum(axis=1, keepdims=True) / shares)
    scores = np.diff(evidence) if len(shares) == 2 else evidence - evidence.mean(axis=1, keepdims=True)
    return np.hstack([scores, ratio(np.log1p(own / others), own)])
