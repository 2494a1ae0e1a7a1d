"""The file, as a parser and a real browser see it."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import sqlbayes

# A chart that matplotlib or numpy complains of is a broken chart.
pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["</svg><b id=leak>", "$x^{ and $y", "_{{ 7 * 7 }}", '東京 "मुंबई" & \x07']


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)
        self.ids = [value for name, value in self.attributes if name == "id"]
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def report(path):
    def write(model, source, **options):
        model.report(source, path, **options)
        return Page(path.read_text(encoding="utf-8"))

    return write


@pytest.fixture
def browse(tmp_path):
    program = shutil.which("chromium")
    if program is None and os.environ.get("SQLBAYES_ENGINES") != "all":
        pytest.skip("Chromium is not on PATH.")
    assert program, "Install Chromium."
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --disable-component-update"
    flags += " --disable-background-networking" + " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [program, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    return lambda *more: subprocess.run(
        [*command, *more], capture_output=True, encoding="utf-8", timeout=120, check=True
    )


@pytest.mark.slow
def test_a_browser_draws_it_with_names_as_text(db, mirrored, path, browse):
    rows = mirrored.replace({"label": {"a": NAMES[0], "b": NAMES[1]}}).assign(c=NAMES * 2)
    model = db.fit(rows.rename(columns={"x": NAMES[1], "y": NAMES[3]}), "label")
    model.report(rows.rename(columns={"x": NAMES[1], "y": NAMES[3]}), path, reject_cost=0.2, reject_action=NAMES[2])
    picture = path.with_suffix(".png")
    done = browse(
        "--dump-dom", f"--screenshot={picture}", "--window-size=1200,1400", "--enable-logging=stderr", path.as_uri()
    )
    page = Page(done.stdout)
    assert "CONSOLE" not in done.stderr  # Where it would tell of bad SVG, or of something that it may not load.
    assert "leak" not in page.ids and not {"b", "script", "link", "img"} & set(page.tags)
    assert {*NAMES[:3], '東京 "मुंबई" & \\x07'} <= set(page.texts)
    assert all(value.startswith("#") for name, value in page.attributes if name.endswith(("href", "src")))
    pixels = (255 * imread(picture)[..., :3]).round()
    for region in ((204, 227, 240), (247, 223, 204), (232, 234, 237)):  # Pale blue, orange and grey.
        assert (abs(pixels - region).max(axis=-1) <= 2).sum() > 20_000


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["naive_bayes", "lda", "qda", "logistic", "scorecard"])
def test_every_kind_gets_every_section(db, report, kind):
    random = np.random.default_rng(0)
    y = np.arange(200) % 2
    rows = pd.DataFrame({"y": y, **{name: random.normal(y, 1) for name in "abc"}})
    rows = rows.assign(
        flag=random.random(200) < 0.5,
        level=random.integers(1, 4, 200),
        note=np.where(random.random(200) < 0.3 + 0.4 * y, "late again", "all fine"),
    )
    types = {"c": "binned", "level": "categorical", "note": "text"}
    page = report(db.fit(rows, "y", kind=kind, types=types), rows, costs={"go": {0: 0, 1: 3}, "stop": {"*": 1}})
    assert {"policies", "regions", "costs", "confusion", "curves", "words", "distributions"} <= set(page.ids)
    assert "passes 33.3%" in page.text and "late" in page.texts


@pytest.mark.slow
def test_many_classes_and_columns_are_cut_to_fit(db, report):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 38))).assign(y=np.arange(200) % 20)
    page = report(db.fit(rows, "y"), rows)
    assert "the 6 commonest of 20 classes" in page.text and "Not drawn: 2 weaker features" in page.text


@pytest.mark.slow
def test_no_numbers_and_no_smoothing(db, report):
    rows = pd.DataFrame({"y": pd.to_datetime(["2020-01-01", "2020-01-02"]).date, "c": ["u", "v"], "d": ["p", "q"]})
    with pytest.warns(sqlbayes.DataWarning, match="worse than its priors"):
        page = report(db.fit(rows, "y", smoothing=0), pd.concat([rows, rows.assign(c=["v", "u"])]))
    assert "regions" not in page.ids and "(none)" in page.texts and "2020-01-02" in page.texts


def test_a_word_that_settles_the_class_is_infinite_evidence(db, report):
    rows = pd.DataFrame({"y": ["ham", "spam"], "body": ["see you now", "win now now"]})
    assert "∞" in report(db.fit(rows, "y", types={"body": "text"}, smoothing=0), rows).texts


def test_one_row_with_gaps(db, mirrored, report):
    page = report(db.fit(mirrored, "label"), "SELECT 'a' AS label, -3.5 AS x, NULL AS y")
    assert "only 1 row to judge by" in page.text and "nan" not in page.text.lower().split()


@pytest.mark.slow
def test_warnings_reach_the_author_and_the_reader(db, mirrored, report):
    model = db.fit(mirrored, "label")
    with pytest.warns(sqlbayes.DataWarning, match="never seen the class 'c'"):
        page = report(model, mirrored.replace({"label": {"b": "c"}}))
    assert "never seen the class 'c'" in page.text and "flatter" not in page.text
    assert "flatter" in report(model, mirrored).text


def test_a_failure_leaves_every_file_as_it_was(db, mirrored, path):
    model, source = db.fit(mirrored, "label"), path.with_name("rows.csv")
    mirrored.to_csv(source, index=False)
    path.write_text("earlier")
    with pytest.raises(sqlbayes.Error, match="never overwritten"):
        model.report(source, source)
    with pytest.raises(sqlbayes.Error, match="no labels"):
        model.report(mirrored.assign(label=None), path)
    assert path.read_text() == "earlier" and set(path.parent.iterdir()) == {path, source}
