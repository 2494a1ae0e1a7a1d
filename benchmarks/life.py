"""A model's life on DuckDB: validation, updates, segments and monitoring."""

from collections.abc import Iterator

import data
import numpy as np
import pandas as pd
import peers
from bench import KIND, PEER, Bench
from harness import Comparison, Settings, agreement, timed
from sklearn import metrics, model_selection


def cross_validation(settings: Settings) -> Iterator[Comparison]:
    bench = Bench(settings, data.table(settings.rows(5_000_000)))
    frame, made = bench.frame(), {}

    def theirs() -> None:
        codes = [pd.factorize(frame[name])[0] for name in frame.filter(regex="^c")]
        x, y = np.column_stack([*codes, peers.numbers(frame)]), peers.labels(frame)
        peer = peers.EncodedNB(len(codes), [int(own.max()) + 1 for own in codes])
        made.update(y=y, p=model_selection.cross_val_predict(peer, x, y, cv=10, method="predict_proba"))

    ours, peer = timed(
        settings,
        lambda: made.update(ours=bench.db.cross_validate("t", "y", exclude=["id"], kind=KIND, folds=10)),
        theirs,
    )
    # The two deal their folds differently, so the losses agree only up to sampling.
    difference = agreement(
        made["ours"].metrics["log_loss"], metrics.log_loss(made["y"], made["p"]), 50 / len(frame) ** 0.75
    )
    yield Comparison(
        "10-fold `cross_validate`, metrics and curves included", ours, "`cross_val_predict`", peer, difference
    )


def update(settings: Settings) -> Iterator[Comparison]:
    rows = settings.rows(5_000_000)
    bench = Bench(settings, data.table(rows))
    bench.con.execute(f"CREATE TABLE more AS {data.table(rows // 100, start=rows)}")
    model = bench.fit(name="m")
    bench.con.execute("INSERT INTO t FROM more")
    first = model.update("more").parameters()
    ours, refit = timed(settings.thorough, lambda: model.update("more"), lambda: bench.fit(name="refit", replace=True))
    difference = agreement(first["value"], bench.db.model("refit").parameters()["value"])
    yield Comparison("`update` with 1% more rows", ours, "a refit", refit, difference)


def segments(settings: Settings) -> Iterator[Comparison]:
    size = settings.rows(5_000_000)
    bench = Bench(settings, data.with_period(data.table(size), "segment", min(1_000, size // 200)))
    frame, made = bench.frame(), {}
    features = [name for name in frame if name[0] in "cx"]

    def loop() -> None:
        made["peer"] = {segment: peers.FrameNB(rows) for segment, rows in frame.groupby("segment")}

    by, plain, theirs = timed(
        settings,
        lambda: made.update(ours=bench.db.fit("t", "y", features=features, kind=KIND, by="segment")),
        lambda: bench.db.fit("t", "y", features=features, kind=KIND),
        loop,
    )
    scored = made["ours"].predict("SELECT * FROM t WHERE segment = 7", keep=["id"]).df().sort_values("id")
    difference = agreement(scored.filter(regex="^p_"), made["peer"][7].predict(frame[frame["segment"] == 7]))
    yield Comparison("`fit` with `by`, 1,000 segments", by, "without", plain)
    yield Comparison("`fit` with `by`, 1,000 segments", by, f"a pandas `groupby` loop, {PEER}", theirs, difference)


def monitoring(settings: Settings) -> Iterator[Comparison]:
    bench = Bench(settings, data.with_period(data.table(settings.rows(2_000_000), classes=2), "month", 24))
    model, made = bench.db.fit("t", "y", exclude=["id", "month"], kind=KIND), {}
    by, plain = timed(
        settings,
        lambda: made.update(groups=model.evaluate("t", by="month").groups),
        lambda: made.update(whole=model.evaluate("t").metrics),
    )
    pooled = np.average(made["groups"]["log_loss"], weights=made["groups"]["rows"])
    difference = agreement(pooled, made["whole"]["log_loss"])
    yield Comparison("`evaluate` with `by`, 24 months of 2 million rows", by, "without", plain, difference)
