"""Templates that pair characters and join words by regular expressions, for the dialects that have those."""

from collections.abc import Callable

ReplaceAll = Callable[[str, str, str], str]
"""Gives the template that replaces each match of a pattern in a text. In a replacement, `\\1` is the first group."""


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
