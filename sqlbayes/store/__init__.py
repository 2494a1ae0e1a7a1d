"""Stored models and the views on them. docs/model-table.md describes the format."""

from sqlbayes.store.rows import decode, dumped, encode, loaded

__all__ = ["decode", "dumped", "encode", "loaded"]
