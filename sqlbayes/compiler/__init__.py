"""Pure functions from a spec to a query. Nothing here has a connection."""
