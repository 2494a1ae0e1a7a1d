"""The four shapes of a term: a `lookup`, a `parabola`, a sum over `words`, and a `matrix` of numbers together.

A family says which shape its features take. Only the shapes choose among faster forms of the same SQL.
"""
