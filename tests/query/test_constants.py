"""A large table of constants is written as text, which must say what its nodes would."""

import re

import pytest

from sqlbayes.query.dialects import NAMES, constants, dialect_named

TEXTS = {"level": ["a b", "it's", "back\\slash", "100%s", "${x}", "line\nbreak", "é退", "", "\0"]}
NUMBERS = {"yes": [0.5, -1e-7, 3.0] * 3, "1% (no)": [1e200, 0.0, -2.5] * 3}


@pytest.mark.parametrize("pretty", [False, True])
@pytest.mark.parametrize("dialect", [dialect_named(name) for name in NAMES], ids=NAMES)
def test_the_text_equals_the_nodes(monkeypatch, dialect, pretty):
    def written():
        return re.sub(r"\s*(\w*\()", r"\1", dialect.render(constants.table(dialect, TEXTS, NUMBERS), pretty=pretty))

    expected = written()
    monkeypatch.setattr(constants, "_MAX_NODES", 0)
    assert written() == expected
