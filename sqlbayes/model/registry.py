"""The names of the column types and the kinds, each with the module of `families` that declares it.

Only names stand here, so that options can be checked and `--help` shown before anything heavy is imported.
"""

COLUMN_TYPES = {
    "categorical": "categorical",
    "bernoulli": "categorical",
    "number": "blend",
    "gaussian": "gaussian",
    "poisson": "counts",
    "binned": "categorical",
    "multinomial": "counts",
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
    "logistic": "logistic",
    "scorecard": "scorecard",
}
