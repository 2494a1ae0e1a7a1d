"""Naive Bayes, in which each feature is scored by the family of its own type."""

from sqlbayes.model.spec import Kind

NAIVE_BAYES = Kind("naive_bayes", "naive Bayes", options=("smoothing", "unbiased"))
