"""`lda` and `logistic` fit the same linear rule in two ways. Which way is better depends on the data.

`lda` assumes Gaussian columns. Where they are, it learns more from each of a few rows. `logistic` assumes
less, so where they are not, it wins once there are enough rows.

    python examples/generative_or_discriminative.py [PLOT] [--repeats N]
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import sqlbayes

COLUMNS = 10
SIZES = (50, 100, 300, 1_000, 3_000, 10_000)
TEST_ROWS = 20_000
# Next to no penalty, so that both are fitted by maximum likelihood, yet separable rows are no error.
KINDS = {"lda": {}, "logistic": {"l2": 0.01}}

World = Callable[[np.random.Generator, np.ndarray], np.ndarray]
"""Draws the columns of rows that have these labels."""


def gaussian(random: np.random.Generator, labels: np.ndarray) -> np.ndarray:
    """Both classes share one covariance, just as `lda` assumes."""
    return random.normal(size=(len(labels), COLUMNS)) + 1.2 * labels[:, None]


def poisson(random: np.random.Generator, labels: np.ndarray) -> np.ndarray:
    """Counts of rare events. The log odds are still linear, but the classes' variances differ."""
    return random.poisson(np.where(labels[:, None], 0.6, 0.1), size=(len(labels), COLUMNS))


WORLDS: dict[str, World] = {"Gaussian columns": gaussian, "Poisson counts": poisson}


def sample(world: World, random: np.random.Generator, rows: int) -> pd.DataFrame:
    labels = np.arange(rows) % 2
    return pd.DataFrame(world(random, labels).astype(float)).add_prefix("x").assign(label=labels)


def learning_curves(db: sqlbayes.Database, world: World, repeats: int) -> pd.DataFrame:
    """The mean held-out log loss, with a row per size of the training set and a column per kind."""
    random = np.random.default_rng(0)
    test = sample(world, random, TEST_ROWS)
    losses = []
    for size in np.repeat(SIZES, repeats):
        train = sample(world, random, size)
        models = {kind: db.fit(train, "label", kind=kind, **options) for kind, options in KINDS.items()}
        losses.append({"rows": size} | {kind: m.evaluate(test).metrics["log_loss"] for kind, m in models.items()})
    return pd.DataFrame(losses).groupby("rows").mean()


def plot(curves: dict[str, pd.DataFrame], path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (title, losses) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        for kind in KINDS:
            axes.plot(losses[kind], marker="o", label=kind)
        axes.set(title=title, xscale="log", xlabel="training rows", ylabel="held-out log loss")
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description="Plot the learning curves of lda and logistic.")
    parser.add_argument("plot", nargs="?", type=Path, default=Path("generative_or_discriminative.png"))
    parser.add_argument("--repeats", type=int, default=1, help="training sets to average at each size")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sqlbayes.DataWarning)  # Of overconfidence, which is what the plot shows.
    with sqlbayes.connect() as db:
        curves = {title: learning_curves(db, world, arguments.repeats) for title, world in WORLDS.items()}
    print(pd.concat(curves, axis=1).round(4))
    plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
