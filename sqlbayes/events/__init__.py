"""From event logs to a table with a row per key and time, as one SELECT. Nothing here knows of models."""
