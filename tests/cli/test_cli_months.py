"""The flags of a model's life month by month: capacities, groups, decay, forward folds and copies."""

import io
import json

import pandas as pd
import pytest

import sqlbayes

SUN, RAIN = 18 / 23, 4 / 9


def read(text):
    return pd.read_csv(io.StringIO(text))


def test_a_capacity_and_the_runner_up(call):
    # Going costs 10 · 5/23 in the sun, and staying 5 · 18/23.
    rows = read(call("predict play days.csv --costs costs.csv --capacity go=1 --top 2"))
    assert (sorted(rows.action[:2]), set(rows.action[2:])) == (["go", "stay"], {"stay"})  # The sunny days tie.
    assert sorted(rows.saving[:2]) == pytest.approx([-40 / 23, 40 / 23])
    assert list(rows.confidence_2) == pytest.approx([1 - SUN] * 2 + [RAIN] * 3)
    each = read(call("predict play days.csv --costs costs.csv --capacity stay=1 --per play"))
    assert (list(each.action[:3]), sorted(each.action[3:])) == (["go", "go", "stay"], ["go", "stay"])


@pytest.mark.slow
def test_judging_by_a_column(call):
    groups = read(call("evaluate play days.csv --by sky")).set_index("sky")
    assert groups.predicted.to_dict() == pytest.approx({"rain": RAIN, "sun": SUN})
    assert groups.observed.to_dict() == pytest.approx({"rain": 1 / 3, "sun": 1})
    assert json.loads(call("evaluate play days.csv --top 2 --format json"))["top_accuracy"] == 1
    assert read(call("drift play days.csv --against days.csv")).set_index("feature").psi["(score)"] == 0
    assert set(read(call("drift play days.csv --by play")).play) == {"no", "yes"}


@pytest.mark.slow
def test_a_copy_undoes_an_update_with_decay(call):
    call("copy play yesterday")
    call("update play days.csv --decay 0.5")
    assert read(call("models")).set_index("name").rows.to_dict() == {"play": 7.5, "yesterday": 5}
    # The rows that were counted again now fit a little better.
    assert list(read(call("compare days.csv --target play --model yesterday --model play")).model) == [
        "play",
        "yesterday",
    ]
    call("copy yesterday --name play --replace")
    assert read(call("predict play days.csv")).p_yes[0] == pytest.approx(SUN)


def test_forward_folds_leave_out_the_first(call, folder):
    (folder / "weeks.csv").write_text("x,y,week\n" + "".join(f"{'ab'[i % 2]},{i % 2},{i // 4}\n" for i in range(12)))
    assert read(call("cross-validate weeks.csv --target y --feature x --folds week --forward")).rows[0] == 8


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict play days.csv --costs costs.csv --capacity go", "ACTION=ROWS, not 'go'"),
        ("predict play days.csv --costs costs.csv --capacity fly=1", "the action .fly"),
        ("predict play days.csv --costs costs.csv --capacity go=-1", "capacity"),
        ("predict play days.csv --base 500", "Add --points"),
        ("predict play days.csv --points", "scorecard"),
        ("update play days.csv --decay 0", "decay"),
        ("copy play", "Give the copy one name"),
        ("drift play 'FROM days.csv' --against days.csv --out days.csv", "never overwritten"),
    ],
)
def test_mistakes_are_named(call, line, message):
    with pytest.raises(sqlbayes.Error, match=message):
        call(line)
