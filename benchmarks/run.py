"""Run the speed benchmarks, each in a process of its own, and print their table.

python benchmarks/run.py [--scale 0.1] [--repeats 3] [--chart FILE] [WORKLOAD ...]
"""

import argparse
import multiprocessing
import re
import sys
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import zip_longest

from harness import Comparison, Settings

SMALLER = 0.4
# Each workload's module, and whether it also runs on the smaller share of its rows.
WORKLOADS = {
    "default": ("default", False),
    "default_on_postgres": ("default", False),
    "mixed": ("counted", True),
    "discriminants": ("counted", True),
    "text": ("counted", False),
    "extremes": ("counted", False),
    "out_of_core": ("counted", False),
    "scorecard": ("learners", True),
    "logistic": ("learners", True),
    "wide_logistic": ("doors", False),
    "cross_validation": ("life", True),
    "update": ("life", True),
    "segments": ("life", True),
    "monitoring": ("life", True),
    "decisions": ("doors", False),
    "macros": ("doors", True),
    "start_up": ("doors", False),
    "exports": ("exports", False),
    "many_levels": ("exports", True),
    "exports_on_postgres": ("exports", False),
    "postgres": ("warehouses", False),
    "one_key": ("warehouses", True),
    "scorecard_on_postgres": ("learners", True),
    "clickhouse": ("warehouses", False),
    "spark": ("warehouses", False),
}
_PEERS = "^scikit-learn$|, scikit-learn|cross_val_predict|boosting|MLlib|LightGBM|EBM"


def _collect(name: str, settings: Settings) -> list[Comparison]:
    warnings.simplefilter("ignore")
    return list(getattr(import_module(WORKLOADS[name][0]), name)(settings))


def measure(name: str, settings: Settings) -> list[Comparison]:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_collect, name, settings).result()


def line(row: Comparison, smaller: Comparison | None) -> str:
    cells = [
        row.workload,
        f"{row.ours.seconds:.3g}",
        row.peer_name,
        f"{row.peer.seconds:.3g}",
        f"{row.ratio:.3g}",
        f"{smaller.ratio:.3g}" if smaller else "",
        str(row.ours.runs),
        f"{row.ours.megabytes:,.0f} / {row.peer.megabytes:,.0f}",
        "" if row.difference is None else f"{row.difference:.0e}",
    ]
    return f"| {' | '.join(cells)} |"


def chart(rows: list[Comparison], path: str) -> None:
    from matplotlib.figure import Figure

    rows = [row for row in rows if re.search(_PEERS, row.peer_name)][::-1]
    figure = Figure(figsize=(9, 0.3 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    labels = [f"{row.workload.split(' (')[0]}, against {row.peer_name}".replace("`", "") for row in rows]
    colours = ["#2a7f62" if row.ratio >= 1 else "#c8772e" for row in rows]
    axes.barh(labels, [row.ratio - 1 for row in rows], left=1, color=colours)
    axes.set(xscale="log", xlabel="the other side's time / sqlbayes's time", ylim=(-0.7, len(rows) - 0.3))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.tick_params(labelsize=8)
    figure.savefig(path, dpi=110)


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every number of rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--chart", help="a PNG file to draw the ratios in")
    given = parser.parse_args()
    if unknown := set(given.workloads) - set(WORKLOADS):
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    print(f"| Workload | Seconds | Against | Seconds | Ratio | At {SMALLER:.0%} | Runs | Memory, MB | Difference |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    rows, failed = [], []
    for name in given.workloads or WORKLOADS:
        try:
            full = measure(name, Settings(given.scale, given.repeats))
            smaller = measure(name, Settings(given.scale * SMALLER, given.repeats)) if WORKLOADS[name][1] else []
        except Exception:  # A missing server must not cost the rest of a long run.
            traceback.print_exc()
            failed.append(name)
            continue
        print("\n".join(line(*pair) for pair in zip_longest(full, smaller)), flush=True)
        rows += full
    if given.chart:
        chart(rows, given.chart)
    return f"These workloads failed: {', '.join(failed)}." if failed else None


if __name__ == "__main__":
    sys.exit(main())
