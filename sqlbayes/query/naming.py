"""Names for the steps and columns that a query adds."""

import re
from collections.abc import Iterable


def plain(name: str) -> str:
    """A short name for reading, which any engine accepts."""
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40] or "x"


class Names:
    """Hands out names that differ from each other and from those taken, in any letter case."""

    def __init__(self, taken: Iterable[str] = (), prefix: str = "") -> None:
        self._taken = {name.lower() for name in taken}
        self._prefix = prefix
        self._last: dict[str, int] = {}

    def exact(self, wanted: str) -> str:
        name, number = wanted, self._last.get(wanted, 1)
        while name.lower() in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._last[wanted] = number
        self._taken.add(name.lower())
        return name

    def like(self, *words: str) -> str:
        return self.exact(self._prefix + plain("_".join(words)))


def name_words(name: str) -> list[str]:
    """The words of a column's name, in lower case: `customerID` and `customer_id` have the same two."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower()) or [""]


def is_named_as_identifier(name: str) -> bool:
    return name_words(name)[-1] in ("id", "key", "uuid")


def may_name_identifiers(name: str) -> bool:
    """The same, or a weaker sign, as in `id_customer`, `invoice_no` or `zip_code`."""
    words = name_words(name)
    return is_named_as_identifier(name) or words[0] == "id" or words[-1] in ("pk", "no", "nr", "number", "code")
