"""A model as it is printed."""

import re

import numpy as np
import pandas as pd
import pytest

import sqlbayes


def test_a_summary_keeps_text_as_text(db, make):
    model = db.fit(make("t(y, x)", "('<b>', 'u'), (chr(27) || '[2J', 'v')"), "y")
    assert "\x1b" not in repr(model) and "<b>" in repr(model)
    assert "&lt;b&gt;" in model._repr_html_()


@pytest.mark.slow
@pytest.mark.defaults
def test_a_blend_says_what_it_leans_on_and_what_it_ignores(db, tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(3000, 2)), columns=["signal", "noise"])
    rows = rows.assign(shop=random.choice(["p", "q"], 3000), y=2 * rows.signal + random.logistic(size=3000) > 0)
    model = db.fit(rows.assign(flat=1.5), "y", by="shop")
    assert re.search(r"leans on 1 feature for \d+% of its evidence: 'signal'", repr(model))
    assert re.search(r"ignores \d features?: .*'flat'", repr(model))
    weights = model.parameters().query("parameter == 'weight' and segment.isna()")
    assert {"table", "pooled"} <= set(weights.level) and (weights.value >= 0).all()
    model.report(rows[:1000].assign(flat=1.5), tmp_path / "report.html")
    assert "leans on 1 feature" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.defaults
def test_a_report_opens_with_a_leak_and_a_shifted_base_rate(db, tmp_path):
    rows = pd.DataFrame({"y": ["stay"] * 900 + ["left"] * 100, "x": list("ab") * 500})
    with pytest.warns(sqlbayes.DataWarning, match="why"):
        leaky = db.fit(rows.assign(why=np.where(rows.y == "left", "price", None)), "y")
    leaky.report(rows.assign(why=np.where(rows.y == "left", "price", None))[100:], tmp_path / "leak.html")
    with pytest.warns(sqlbayes.DataWarning) as caught:
        db.fit(rows, "y").report(rows[750:], tmp_path / "shift.html")
    assert any("base rate" in str(warning.message) for warning in caught)
    for name, words in {"leak": "“why” all but gives the label away", "shift": "base rate has shifted"}.items():
        assert words in (tmp_path / f"{name}.html").read_text(encoding="utf-8").partition('<dl class="cards">')[0]
