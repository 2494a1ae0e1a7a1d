"""Random event logs, and what `snapshots` and `history` should make of them, computed row by row in pandas."""

import numpy as np
import pandas as pd

DAY = pd.Timedelta(days=1)
START = pd.Timestamp("2023-12-01")
WINDOWS = {"7d": 7 * DAY, "12h": pd.Timedelta(hours=12), "1mo": pd.DateOffset(months=1)}
SPANS = [7, "12 hours", "1 month"]


def random_log(seed, size=60, *, hours=6):
    """Times are on a coarse grid, so that many tie with each other, with a row's time or with a window's start."""
    random = np.random.default_rng(seed)

    def times(count):
        return START + pd.to_timedelta(
            random.integers(0, 2400 // hours, count) // 4 * 4 * hours + random.integers(0, 2, count) * hours, unit="h"
        )

    orders = pd.DataFrame(
        {
            "customer": random.integers(1, 4, size),
            "at": times(size),
            "dollars": np.where(random.random(size) < 0.2, np.nan, random.normal(20, 30, size).round(2)),
            "rate": random.normal(0, 1e-7, size),
            "shop": random.choice(np.array(["web", "web", "High Street", None]), size),
        }
    )
    asked = pd.DataFrame({"n": range(20), "customer": random.integers(1, 5, 20), "asked_at": times(20)})
    return orders, asked


def expected_history(orders, asked, *, only_dates=False):
    return pd.DataFrame(
        [_features(orders[orders.customer == row.customer], row.asked_at, only_dates) for row in asked.itertuples()]
    )


def _features(orders, at, only_dates):
    past = orders[orders["at"] + DAY <= at] if only_dates else orders[orders["at"] < at]
    first, last = past["at"].min(), past["at"].max()
    latest = past[past["at"] == last]
    found = {
        "days_since_first": (at - first) / DAY,
        "days_since_last": (at - last) / DAY,
        "days_between": (last - first) / DAY / (len(past) - 1) if len(past) > 1 else np.nan,
        "shop_last": max(latest.shop.dropna(), default=None),
    }
    for name in ("dollars", "rate"):
        found |= {f"{name}_min": past[name].min(), f"{name}_max": past[name].max(), f"{name}_last": latest[name].max()}
    for suffix, events in {"": past, **{f"_{s}": past[past["at"] >= at - span] for s, span in WINDOWS.items()}}.items():
        found[f"count{suffix}"] = len(events)
        for name in ("dollars", "rate"):
            found |= {f"{name}_sum{suffix}": events[name].sum(), f"{name}_mean{suffix}": events[name].mean()}
        for name, level in {"web": "web", "high_street": "High Street"}.items():
            found[f"shop_{name}_share{suffix}"] = (events.shop == level).mean()
    return {f"orders_{name}": value for name, value in found.items()}


def assert_history(found, expected):
    found = found.rename(columns=str.lower).sort_values("n").drop(columns=["n", "customer", "asked_at"])
    assert sorted(found) == sorted(expected)
    assert list(found.pop("orders_shop_last").fillna("")) == list(expected.orders_shop_last.fillna(""))
    for name in found:
        np.testing.assert_allclose(
            found[name].astype(float),
            expected[name].astype(float),
            1e-9,
            1e-18 if "rate" in name else 1e-12,
            err_msg=name,
        )


def expected_snapshots(orders, within, every, active=None):
    """`{(customer, cut-off): label}`. `every` gives the span of so many steps."""
    until, found = orders["at"].max().normalize() + DAY, {}
    for cutoff in (until - every(steps) for steps in range(500)):
        for customer, times in orders.groupby("customer")["at"]:
            if ((times < cutoff) & (times >= (cutoff - active if active else START))).any():
                followed = ((times >= cutoff) & (times < cutoff + within)).any()
                found[customer, cutoff] = bool(followed) if cutoff + within <= until else None
    return found


def labels(rows):
    """A result of `snapshots` in the same form."""
    found = {(key, pd.Timestamp(cutoff)): None if pd.isna(label) else bool(label) for key, cutoff, label in rows.values}
    assert len(found) == len(rows)
    return found
