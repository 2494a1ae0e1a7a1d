-- Each part as a segment of its own.
counts AS NOT MATERIALIZED (SELECT part AS segment, * EXCLUDE (part) FROM part_counts)
