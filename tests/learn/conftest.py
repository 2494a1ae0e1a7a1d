import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def loans():
    """Numbers, levels and a boolean, with gaps that say something about the label."""
    random, size = np.random.default_rng(0), 900
    rows = pd.DataFrame(
        {
            "income": random.lognormal(10, 0.5, size),
            "age": random.integers(18, 80, size).astype(float),
            "region": random.choice(["north", "south", "west", None], size),
            "owner": random.random(size) < 0.4,
        }
    )
    risk = 1 - rows.income / 20_000 + (rows.age < 30) * rows.region.isna() * 3 + (rows.region == "west") - rows.owner
    is_bad = random.logistic(size=size) < risk
    rows.loc[random.random(size) < 0.05 + 0.1 * is_bad, "income"] = np.nan
    return rows.assign(status=np.where(is_bad, "bad", "good"))


@pytest.fixture
def messages():
    """Texts of eight words, which each class draws with its own probabilities."""
    random = np.random.default_rng(0)
    words, chances = [f"w{n}" for n in range(60)], random.dirichlet(np.full(60, 3.0), 2)
    spam = random.random(600) < 0.3
    return pd.DataFrame({"body": [" ".join(random.choice(words, 8, p=chances[int(k)])) for k in spam], "spam": spam})
