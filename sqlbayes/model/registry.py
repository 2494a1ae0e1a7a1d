"""The names of the column types and the kinds, each with the module of `families` that declares it.

Only names stand here, so that options can be checked and `--help` shown before anything heavy is imported.
"""

COLUMN_TYPES = {
    "categorical": "naive_bayes",
    "bernoulli": "naive_bayes",
    "number": "blend",
    "gaussian": "naive_bayes",
    "poisson": "naive_bayes",
    "binned": "naive_bayes",
    "multinomial": "naive_bayes",
    "text": "text",
    "word_presence": "text",
    "time": "times",
    "set": "text",
}

KINDS = {
    "blend": "blend",
    "naive_bayes": "naive_bayes",
    "lda": "discriminant",
    "qda": "discriminant",
    "logistic": "learned",
    "scorecard": "learned",
}
