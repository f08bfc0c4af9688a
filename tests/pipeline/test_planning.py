import numpy as np
import pandas as pd
import pytest
from planted import bearings, read_bearings

from refmodel import InputError, diagnose, plan


def in_service(seed, engines=40):
    table = bearings(engines, seed)
    flown = np.random.default_rng(seed).random(engines)[table["unit"]] * (table["cycle"] + table["rul"] - 2) + 1
    return table[table["cycle"] <= flown]


def test_the_interval_holds_the_true_count(bearing_model):
    held = []
    for seed in range(10, 30):
        table = in_service(seed)
        true = np.histogram(table.groupby("unit")["rul"].min(), 20 * np.arange(4) + 0.5)[0]
        found = plan(read_bearings(table), bearing_model, period=20, periods=3)
        held.extend((found["removals_low"] <= true) & (true <= found["removals_high"]))
    assert np.mean(held) >= 0.85


def test_the_plan_follows_from_each_engines_chance_of_failing(bearing_model):
    fleet = read_bearings(in_service(1))
    first = plan(fleet, bearing_model, period=25, periods=1, turnaround=60).iloc[0]
    assert first["removals"] == pytest.approx(diagnose(fleet, bearing_model, within=25)["fails_within"].sum(), abs=0.3)
    assert first["spares"] == first["removals_high"]  # None is back in time to serve again.
    assert plan(fleet, bearing_model, period=25, periods=1, turnaround=1)["spares"][0] < first["spares"]


def test_days_come_from_each_engines_recent_use(bearing_model):
    table = in_service(2)
    a_day = 1 + table["unit"] % 2
    behind = (table["cycle"] - table.groupby("unit")["cycle"].transform("max")) / a_day
    fleet = read_bearings(table.assign(date=pd.Timestamp("2026-06-01") + pd.to_timedelta(behind, "D")))
    by_days, slow, fast = (
        diagnose(fleet, bearing_model, within=span).set_index("unit")["fails_within"] for span in ("10d", 10, 20)
    )
    flown = table.groupby("unit").size().rename(str) > 1
    expected = slow.where(slow.index.astype(int) % 2 == 0, fast)
    assert by_days[flown].to_numpy() == pytest.approx(expected[flown].to_numpy(), abs=1e-6)
    assert plan(fleet, bearing_model, period="10d", periods=2)["until"].tolist() == ["2026-06-11", "2026-06-21"]
    soonest = plan(fleet, bearing_model, period="10d", each_engine=True).iloc[0]
    assert "2026-06-01" <= soonest["date_low"] <= soonest["date"] <= soonest["date_high"] < "2026-06-15"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"period": "30d"}, "several days"), ({"period": "soon"}, "30d"), ({"periods": 0}, "from 1")],
)
def test_a_plan_that_cannot_be_made_says_why(bearing_model, options, complaint):
    with pytest.raises(InputError, match=complaint):
        plan(read_bearings(in_service(3, 4)), bearing_model, **options)


def test_a_long_plan_settles_at_one_removal_per_life(bearing_model):
    found = plan(read_bearings(in_service(4, 10)), bearing_model, period=600, periods=8)
    assert found["removals"][1:].to_numpy() == pytest.approx(10 * 600 / 120, rel=0.1)
