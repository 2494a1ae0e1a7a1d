"""The library's messages, as the command line shows them: with its own flags, and with no passwords."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from sqlbayes.errors import printable

_HIDDEN = "***"
_SHORTEST_SECRET = 4
_SECRETS = (
    re.compile(r"(://[^:/@\s]*:)(.+)(?=@)"),
    re.compile(r"((?:password|pwd|token)\s*=\s*)('[^']*'|[^&;\s]+)", re.IGNORECASE),
)
_QUOTED = re.compile(r"((?<![\w=])'[^']*'(?!\w))")
_FLAGS = {
    r"\b(calibrate|unbiased|replace)=True": r"--\1",
    r"\b(kind|positive|priors)='([^']*)'": r"--\1 \2",
    r"\b(shrinkage|smoothing|l2|pairs)=([\d.]+)": r"--\1 \2",
    r"\bSet replace\b": "Add --replace",
    r"\bmodels\(\)": "`sqlbayes models`",
    r"\b(reject|for|against)_(cost|action|class)\b": r"--\1-\2",
    r"\bto_(table|view)\b": r"--\1",
}


def holds_secret(text: str) -> bool:
    return any(pattern.search(text) for pattern in _SECRETS)


def _secrets(given: Iterable[str]) -> Iterator[str]:
    """Each password, and the pieces into which a driver may cut one that is not properly escaped."""
    for text in given:
        for pattern in _SECRETS:
            for _, secret in pattern.findall(text):
                yield from (secret, unquote(secret), *re.split(r"[@/?#:,'\s]", secret))


def for_terminal(message: str, given: Iterable[str]) -> str:
    """`given` are the arguments and settings in which a password may stand."""
    for secret in sorted(set(_secrets(given)), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", _HIDDEN, message)
    for pattern in _SECRETS:
        message = pattern.sub(rf"\1{_HIDDEN}", message)
    parts = _QUOTED.split(message)  # The odd ones are the user's own names.
    for python, flag in _FLAGS.items():
        parts[::2] = [re.sub(python, flag, part) for part in parts[::2]]
    return printable("".join(parts))
