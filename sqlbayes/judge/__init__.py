"""Judging a model: metrics, curves and drift."""
