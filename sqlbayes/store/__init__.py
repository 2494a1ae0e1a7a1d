"""Stored models and the views on them. docs/model-table.md describes the format."""

from sqlbayes.store.decode import decode
from sqlbayes.store.encode import encode

__all__ = ["decode", "encode"]
