"""Scoring: the log-sum, the decision, explanations and exports."""
