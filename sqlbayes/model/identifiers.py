"""What a column's name says about whether its values are identifiers."""

import re

_KEY_WORDS = {"id", "key", "uuid"}
_CODE_WORDS = {"pk", "no", "nr", "number", "code"}


def _words(name: str) -> list[str]:
    """`customerID` and `customer_id` both give `customer` and `id`."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower()) or [""]


def is_key_name(name: str) -> bool:
    """Whether the name ends in the word `id`, `key` or `uuid`, which leaves little doubt."""
    return _words(name)[-1] in _KEY_WORDS


def may_name_identifiers(name: str) -> bool:
    """The same, or a weaker sign, as in `id_customer`, `invoice_no` or `zip_code`."""
    words = _words(name)
    return words[0] == "id" or words[-1] in _KEY_WORDS | _CODE_WORDS
