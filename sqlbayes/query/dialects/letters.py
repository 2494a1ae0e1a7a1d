"""What a word is made of, spelled out for engines whose patterns or case rules depend on a locale."""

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
