"""Run the speed benchmarks, each in a process of its own, and print their table.

python benchmarks/run.py [--scale 0.1] [--repeats 3] [--growth] [WORKLOAD ...]
"""

import argparse
import multiprocessing
import sys
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import zip_longest

from harness import Comparison, Settings

SMALLER = 0.4
# Each workload's module, and whether --growth also runs it on the smaller share of its rows.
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


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every number of rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--growth", action="store_true", help=f"repeat some workloads on {SMALLER:.0%}% of the rows")
    given = parser.parse_args()
    if unknown := set(given.workloads) - set(WORKLOADS):
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    print(f"| Workload | Seconds | Against | Seconds | Ratio | At {SMALLER:.0%} | Runs | Memory, MB | Difference |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    failed = []
    for name in given.workloads or WORKLOADS:
        try:
            full = measure(name, Settings(given.scale, given.repeats))
            is_repeated = given.growth and WORKLOADS[name][1]
            smaller = measure(name, Settings(given.scale * SMALLER, given.repeats)) if is_repeated else []
        except Exception:  # A missing server must not cost the rest of a long run.
            traceback.print_exc()
            failed.append(name)
            continue
        print("\n".join(line(*pair) for pair in zip_longest(full, smaller)), flush=True)
    return f"These workloads failed: {', '.join(failed)}." if failed else None


if __name__ == "__main__":
    sys.exit(main())
