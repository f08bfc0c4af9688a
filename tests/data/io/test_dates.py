from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refmodel import DataNote, InputError, read_fleet
from refmodel.data.io.dates import as_text


@pytest.mark.parametrize(
    "form", ["2026-03-{}", "{}/03/2026", "3/{}/2026", "{}.03.2026", "{} Mar 2026", "2026-03-{} 08:30"]
)
def test_dates_order_the_flights(read, form):
    rows = [f"A,{form.format(day)},{day},nominal" for day in (20, 9, 14)]
    fleet = read("\n".join(["unit,cycle,x,fault", *(row.replace("-9", "-09") for row in rows)]))
    assert fleet.sensors[:, 0].tolist() == [9, 14, 20]
    assert fleet.cycle.tolist() == [1, 2, 3]
    assert fleet.shown(fleet.stamp)[0].startswith("2026-03-09")


def dated(spelt, **roles):
    return read_fleet(
        pd.DataFrame({"unit": 1, "cycle": spelt, "x": np.arange(len(spelt)) / 3}), learning=False, **roles
    )


@given(
    st.dates(date(2001, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"]),
    st.integers(2, 200),
)
def test_two_digit_years_are_read_rightly_or_refused(first, form, days):
    true = pd.date_range(first, periods=days)
    try:
        assert as_text(dated(true.strftime(form)).day).tolist() == true.strftime("%Y-%m-%d").tolist()
    except InputError as error:
        assert "--dates" in str(error)
        assert days < 40


@pytest.mark.parametrize(
    ("order", "read_as"), [("day-first", "2003-02-01"), ("month-first", "2003-01-02"), ("year-first", "2001-02-03")]
)
def test_the_order_may_be_given(order, read_as):
    assert as_text(dated(["01/02/03"], dates=order).day).tolist() == [read_as]


FLIGHTS = pd.DataFrame(
    {"unit": 1, "cycle": range(1, 6), "x": np.arange(5) / 3, "date": pd.date_range("2026-05-01", periods=5)}
)


@pytest.mark.parametrize("day", [46145, "46145", 20260503])
def test_a_logs_date_may_be_a_number(day):
    log = pd.DataFrame({"unit": [1], "date": day, "kind": "overhaul"})
    assert read_fleet(FLIGHTS, learning=False, events=log).age().tolist() == [1, 2, 1, 1, 2]


@pytest.mark.parametrize("as_text", [True, False])
@pytest.mark.parametrize("cycle", ["cycle", "date"])
def test_days_are_local(as_text, cycle):
    early = (FLIGHTS["date"] + pd.Timedelta(hours=7)).dt.tz_localize("Asia/Tokyo")
    flights = FLIGHTS.assign(date=early.astype(str) if as_text else early)
    for logged in ("2026-05-03", "2026-05-02T22:00Z"):
        log = pd.DataFrame({"unit": [1], "date": logged, "kind": "wash"})
        fleet = read_fleet(
            flights.drop(columns="cycle") if cycle == "date" else flights, cycle=cycle, learning=False, events=log
        )
        assert fleet.in_shop[:, 0].tolist() == [False, False, True, False, False]


def test_a_date_that_nothing_needs_stops_nothing():
    blank = FLIGHTS.assign(date=FLIGHTS["date"].mask(FLIGHTS["cycle"] == 1))
    assert as_text(read_fleet(blank, learning=False).day)[:2].tolist() == ["", "2026-05-02"]
    with pytest.warns(DataNote, match="--dates day-first or month-first"):
        assert len(read_fleet(FLIGHTS.assign(date="03/02/2026"), learning=False)) == 5
    with pytest.raises(InputError, match="no usable dates"):
        read_fleet(
            FLIGHTS.assign(date="03/02/2026"), learning=False, events=FLIGHTS[["unit", "date"]].assign(kind="wash")
        )
