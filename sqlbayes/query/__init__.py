"""Writing SQL: syntax, names, and how the dialects differ."""
