import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refmodel import (
    FleetState,
    InputError,
    diagnose,
    read_fleet,
    simulate,
)


@settings(max_examples=8)
@given(
    st.lists(st.integers(1, 149), min_size=1, max_size=3),
    st.integers(0, 50),
    st.booleans(),
    st.sampled_from([None, "T48=stuck", "T48=2"]),
)
def test_updates_equal_one_pass(model, tmp_path_factory, days, seed, dated, sensor_fault):
    made = simulate(5, seed=seed, maintenance=True, sensor_fault=sensor_fault)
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
    with pytest.raises(InputError, match="another model or other options"):
        FleetState.load(path).update(fleet, model, method="nb")
