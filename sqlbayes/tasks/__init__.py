"""The work behind each public call: compile its queries, run them on an engine, and read what they give."""
