import pandas as pd
import pytest
from planted import judged

from refmodel import InputError, read_fleet, simulate


def test_a_logged_repair_clears_and_a_logged_wash_raises_no_alert(diagnoser):
    made = simulate(80, seed=205, maintenance=True)
    table = judged(made.flights, diagnoser, events=made.events).merge(made.events, on="unit", suffixes=("", "_logged"))
    after = table["cycle"] - table["cycle_logged"]
    assert table["fault"][(table["kind"] != "wash") & (after == -1)].ne("nominal").mean() > 0.9
    assert table["fault"][(table["kind"] != "wash") & (after == 3)].eq("nominal").all()
    assert not table["alert"][(table["kind"] == "wash") & after.between(0, 10) & (table["true"] == "nominal")].any()


def test_an_overhaul_starts_a_new_life_and_logs_may_use_dates():
    flights = pd.DataFrame(
        {"unit": "007", "cycle": range(101, 107), "date": pd.date_range("2026-03-13", periods=6), "x": 1.0}
    )
    log = pd.DataFrame({"Engine": [7], "Date": ["15.03.2026"], "Kind": [" Overhaul"]})
    assert read_fleet(flights, learning=False, events=log).age().tolist() == [101, 102, 1, 1, 2, 3]
    with pytest.raises(InputError, match="row 1, column 'Kind': 'paint' is not one of wash"):
        read_fleet(flights, learning=False, events=log.assign(Kind="paint"))
