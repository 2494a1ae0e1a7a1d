"""Views, macros and the command line, beside Python's own calls."""

import subprocess
import sys
from collections.abc import Callable, Iterator

import data
from bench import COSTS, Bench
from harness import Comparison, Settings, agreement, timed


def decisions(settings: Settings) -> Iterator[Comparison]:
    bench = Bench(settings, data.table(settings.rows(5_000_000)))
    con, model = bench.con, bench.fit(name="m")
    con.execute(COSTS)

    def call(macro: str, *unwanted: str) -> Callable[[], object]:
        """Writes the columns that `bench.score` does."""
        left_out = ", ".join(["y", *model.features, *unwanted])
        return lambda: con.execute(f"CREATE TABLE scored AS SELECT * EXCLUDE ({left_out}) FROM {macro}")

    model.predict("t", keep=["id"]).to_view("plain")
    model.predict("t", keep=["id"], costs="costs").to_view("priced")
    sides = [
        lambda: con.execute("CREATE TABLE scored AS FROM plain"),
        lambda: con.execute("CREATE TABLE scored AS FROM priced"),
        lambda: bench.score(model),
        lambda: bench.score(model, costs="costs"),
        call("m_predict('t')", "action", "expected_cost", "saving"),
        call("m_predict('t', costs := 'costs')"),
    ]
    view, priced_view, plain, priced, macro, priced_macro = timed(settings.thorough, *sides, before=bench.clear)
    by_macro = bench.probabilities()
    bench.clear()
    bench.score(model)
    difference = agreement(by_macro, bench.probabilities())
    yield Comparison("`predict` with a live cost table of 4 actions", priced, "without", plain)
    yield Comparison("A view", view, "Python's `predict`", plain)
    yield Comparison("A view that joins that cost table", priced_view, "without", view)
    yield Comparison("The model's own macro", macro, "Python's `predict`", plain, difference)
    yield Comparison("The model's own macro, with costs", priced_macro, "Python's `predict`", priced, difference)


def macros(settings: Settings) -> Iterator[Comparison]:
    bench = Bench(settings, data.table(settings.rows(500_000)))
    con, model = bench.con, bench.fit("blend", name="m")
    bench.db.install()
    in_sql = "FROM bayes_fit('t', 'y', exclude := ['id'])"
    fit = timed(settings, lambda: con.sql(in_sql).fetchall(), lambda: bench.fit("blend"))
    generic = "CREATE TABLE scored AS SELECT id, probabilities, confidence FROM bayes_predict('m', 't')"
    score = timed(settings, lambda: con.execute(generic), lambda: bench.score(model), before=bench.clear)
    yield Comparison("`bayes_fit`, 500,000 rows", fit[0], "Python's `fit`", fit[1])
    yield Comparison("`bayes_predict`, 500,000 rows", score[0], "Python's `predict`", score[1])
    con.execute("CREATE TABLE one AS FROM t LIMIT 1")
    one, pandas = timed(
        settings.thorough, lambda: con.sql("FROM bayes_predict('m', 'one')").fetchall(), _python("-c", "import pandas")
    )
    yield Comparison("`bayes_predict`, one row", one, "importing pandas", pandas)


def wide_logistic(settings: Settings) -> Iterator[Comparison]:
    bench = Bench(settings, data.table(settings.rows(10_000), levels=(5,) * 50, numeric=50, classes=2))
    bench.db.install()
    in_sql = "FROM bayes_fit('t', 'y', kind := 'logistic', exclude := ['id'])"
    ours, macro = timed(settings, lambda: bench.fit("logistic"), lambda: bench.con.sql(in_sql).fetchall())
    yield Comparison("Python's `logistic`, 10,000 rows of 100 columns", ours, "`bayes_fit`", macro)


def start_up(settings: Settings) -> Iterator[Comparison]:
    bench = Bench(settings, data.table(1_000))
    small, helped, pandas = timed(
        settings.thorough,
        lambda: bench.fit("blend").predict("t").df(),
        _python("-m", "sqlbayes", "--help"),
        _python("-c", "import pandas"),
    )
    yield Comparison("1,000 rows: `fit` and `predict`", small, "importing pandas", pandas)
    yield Comparison("`sqlbayes --help`", helped, "importing pandas", pandas)


def _python(*words: str) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, *words], check=True, capture_output=True)
