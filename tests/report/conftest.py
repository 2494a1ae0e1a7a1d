import pandas as pd
import pytest


@pytest.fixture
def mirrored():
    """Two classes of unit variance about x = ∓1, and y = ∓½. So the log odds of `b` are 2x + y."""
    corners = [(dx, dy) for dx in (-1, 1) for dy in (-1, 1)]
    rows = [(name, side + dx, side / 2 + dy) for name, side in (("a", -1), ("b", 1)) for dx, dy in corners]
    return pd.DataFrame(rows, columns=["label", "x", "y"]).astype({"x": float})
