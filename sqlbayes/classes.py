"""A model's classes: their order, their texts, and their values in the label's own type."""

import datetime
import decimal
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sqlbayes import syntax as s
from sqlbayes.errors import Error, quoted, suggestion
from sqlbayes.relation import Storage, storage_of
from sqlbayes.syntax import Sql
from sqlbayes.values import aliases, level_text, true_and_false


@dataclass(frozen=True)
class Classes:
    """A model's classes, in order, as their texts."""

    texts: tuple[str, ...]
    type: str

    @classmethod
    def sorted(cls, texts: Iterable[str], label_type: str) -> "Classes":
        by_value = (storage_of(label_type) or Storage.TEXT).is_number
        return cls(tuple(sorted(set(texts), key=decimal.Decimal if by_value else str)), label_type)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def storage(self) -> Storage:
        return storage_of(self.type) or Storage.TEXT

    @property
    def values(self) -> list[Any]:
        """The classes in the label's own type."""
        return [self.value_of(text) for text in self.texts]

    def value_of(self, text: str) -> Any:
        """A label in the classes' type, or as text if it does not fit that."""
        readers: dict[str, Callable[[str], Any]] = {
            "BOOLEAN": lambda text: {"true": True, "false": False}.get(text, text),
            "FLOAT": float,
            "DOUBLE": float,
            "DATE": datetime.date.fromisoformat,
            "TIMESTAMP": lambda text: np.datetime64(text, "us").item(),
            "UUID": uuid.UUID,
            "VARCHAR": str,
        }
        other = int if self.storage is Storage.INTEGER else decimal.Decimal
        try:
            return readers.get(self.type, other)(text)
        except (ValueError, decimal.InvalidOperation):
            return text

    def literals(self) -> list[Sql]:
        return [s.text(text) if self.type == "VARCHAR" else s.cast(s.text(text), self.type) for text in self.texts]

    def find(self, value: object) -> int | None:
        """The position of the class that a value names."""
        text = level_text(value, self.storage.origin)
        if text not in self.texts and self.storage.origin == "text" and not isinstance(value, str):
            origin = "boolean" if isinstance(value, bool | np.bool_) else "number"
            text = aliases(self.texts, origin).get(text or "")
        elif text is not None and self.storage.origin == "text":
            text = true_and_false(self.texts).get(text.lower(), text)
        return self.texts.index(text) if text in self.texts else None

    def position(self, value: object, role: str) -> int:
        found = self.find(value)
        if found is None:
            raise Error(f"{role} names {quoted(value)}, which is not a class. {suggestion(value, self.texts)}")
        return found
