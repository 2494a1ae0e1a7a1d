"""What words and phrases are made of, spelled out for engines whose patterns or case rules depend on a locale."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

CONTEXT_FREE = "REPLACE(REPLACE({}, 'Σ', 'σ'), 'İ', 'i')"
"""Text to lower-case by Unicode's full rules, which would give a final sigma, and two characters for İ."""

# The letters, marks and digits of the scripts that use no spaces.
_UNSPACED = (
    "0E01-0E3A 0E40-0E4E 0E50-0E59 0E81-0EDF "  # Thai and Lao
    "1000-1049 1050-109D A9E0-A9FE AA60-AA76 AA7A-AA7F "  # Myanmar
    "1780-17D3 17D7 17DC-17F9 "  # Khmer
    "3031-3035 3041-309A 309D-309F 30A1-30FA 30FC-30FF 31F0-31FF FF66-FF9F 1AFF0-1B167 "  # Kana
    "3005-3007 3021-302D 3038-303C 3400-4DBF 4E00-9FFF F900-FAD9 20000-323AF"  # Han
)

ReplaceAll = Callable[[str, str, str], str]
"""Gives the template that replaces each match of a pattern in a text. In a replacement, `\\1` is the first group."""


def _class(spell: Callable[[str], str]) -> str:
    return "[" + re.sub("[0-9A-F]+", lambda code: spell(code[0]), _UNSPACED).replace(" ", "") + "]"


UNSPACED = _class(lambda code: chr(int(code, 16)))
ESCAPED_UNSPACED = _class(lambda code: rf"\x{{{{{code}}}}}")
"""The same class in ASCII, for a template of RE2 or Java."""

_LAST_IN_USE = 0x323AF  # Beyond it, only the variation selectors are letters, marks or digits.
_VARIATION_SELECTORS = "\U000e0100-\U000e01ef"


@cache
def word_characters() -> str:
    """The letters, marks and digits, as the ranges of a regular expression's class."""
    groups = "".join(unicodedata.category(chr(point))[0] for point in range(_LAST_IN_USE + 1))
    runs = ((chr(run.start()), chr(run.end() - 1)) for run in re.finditer("[LMN]+", groups))
    ranges = (first if first == last else f"{first}-{last}" for first, last in runs)
    return "".join(ranges) + _VARIATION_SELECTORS


@cache
def capitals() -> tuple[str, str]:
    """The capitals beyond ASCII, and the one small letter of each, whatever stands beside it."""
    upper = [letter for letter in map(chr, range(0x80, 0x20000)) if letter.lower() != letter]
    return "".join(upper), "".join(letter.lower()[0] for letter in upper)


def paired(replace_all: ReplaceAll, unspaced: str) -> str:
    """The template of `paired`, for a class of characters.

    Each character c becomes `<c c>`. Without the `><` between neighbours, a run abc reads `<a ab bc c>`, whose
    ends are dropped; a lone `<a a>` is kept once.
    """
    doubled = replace_all(replace_all("{0}", "[<>]", " "), f"({unspaced})", r"<\1 \1>")
    return replace_all(f"REPLACE({doubled}, '><', '')", "<(.) .>|<.|.>", r" \1 ")


def runs(replace_all: ReplaceAll, matches: str, spaced: str) -> tuple[str, str]:
    """Lists of the runs of two and of three words in `spaced`, a text of words with one space between each two.

    `matches` lists each match of the pattern {1} in the text {0}. As matches cannot overlap, words are repeated
    first: `a b c` becomes `a,a b,b c,c`, and for runs of three `a b,a b c,b c,c`.
    """
    word = "[^ ,]+"
    twos = replace_all(spaced, f"({word})", r"\1,\1")
    threes = replace_all(twos, f",({word}) ({word})", r" \2,\1 \2")
    return matches.format(twos, f"'{word} {word}'"), matches.format(threes, f"'{word} {word} {word}'")
