"""Names, queries, frames and files, each turned into a relation."""
