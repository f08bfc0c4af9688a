import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from planted import SIGNATURES, pump

from refmodel import (
    FleetState,
    InputError,
    diagnose,
    read_fleet,
    simulate,
)


@settings(max_examples=8, phases=[Phase.generate])
@given(
    st.lists(st.integers(1, 149), min_size=1, max_size=3),
    st.integers(0, 50),
    st.booleans(),
    st.sampled_from([None, "T48=stuck", "T48=2"]),
)
def test_updates_equal_one_pass(model, tmp_path_factory, days, seed, dated, sensor_fault):
    made = simulate(12, seed=seed, maintenance=True, in_service=True, sensor_fault=sensor_fault)
    path = tmp_path_factory.mktemp("state") / "fleet.state"
    flights, events, number = made.flights, made.events, made.flights["cycle"]
    if dated:
        flights, events = (
            t.assign(cycle=pd.Timestamp("2026-01-01") + pd.to_timedelta(t["cycle"], "D")) for t in (flights, events)
        )
    tables, seen = [], 0
    for day in sorted({*days, 150}):
        state, new = FleetState.load(path), flights[number.between(seen - 2, day)]
        if len(new):
            tables.append(state.update(read_fleet(new, events=events), model, each_flight=True))
            state.save(path)
        seen = day
    fleet = read_fleet(flights, events=events)
    pieces = pd.concat([table for table in tables if len(table)]).sort_values(["unit", "cycle"], ignore_index=True)
    pd.testing.assert_frame_equal(pieces, diagnose(fleet, model, each_flight=True), atol=1e-6, check_dtype=False)
    pd.testing.assert_frame_equal(
        FleetState.load(path).update(fleet, model), diagnose(fleet, model), atol=1e-6, check_dtype=False
    )
    with pytest.raises(InputError, match="other options: method tan"):
        FleetState.load(path).update(fleet, model, method="nb")


def test_the_budget_and_the_span_may_change_from_day_to_day(model):
    flights, state = simulate(8, 100, seed=71).flights, FleetState()
    state.update(read_fleet(flights[(flights["cycle"] < 70) | (flights["unit"].cat.codes < 4)]), model, within=10)
    options = {"within": 40, "alert_budget": 50}
    later = state.update(read_fleet(flights), model, **options)
    pd.testing.assert_frame_equal(later, diagnose(read_fleet(flights), model, **options), atol=1e-6, check_dtype=False)


def test_flight_by_flight_through_repairs_and_a_second_fault_equals_one_pass(pumps):
    flights, state = pump(150, 70, leak=(10, 1), rub=(30, 1)), FleetState()
    flights.loc[flights["cycle"] > 50, list("abcdef")] -= SIGNATURES["leak"]
    flights.loc[[20, 21], "c"] = -999, np.nan
    log = pd.DataFrame({"unit": 150, "cycle": [25, 50], "kind": ["wash", "repair"], "fault": ["", "leak"]})
    days = [state.update(read_fleet(flights[day : day + 1], like=pumps.roles, events=log), pumps) for day in range(70)]
    whole = diagnose(read_fleet(flights, like=pumps.roles, events=log), pumps, each_flight=True)
    pd.testing.assert_frame_equal(pd.concat(days, ignore_index=True), whole, atol=1e-6, check_dtype=False)
