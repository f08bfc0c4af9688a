"""Dirty readings, on the simulated turbofan."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from planted import NO_LIFE, each_flight, pump

from refmodel import DataNote, diagnose, learn, read_fleet, simulate


def latest(flights, model):
    return diagnose(read_fleet(flights, like=model.roles), model).set_index("unit").sort_index()


@pytest.fixture(scope="module")
def today():
    return simulate(20, seed=61).flights


@pytest.mark.parametrize(("column", "value"), [("T48", -999), ("T48", 0), ("P2", -999), ("Mach", 0)])
def test_one_bad_cell_in_training_leaves_the_alerts_as_they_are(today, column, value):
    flights = simulate(40, seed=60).flights
    clean = latest(today, learn(read_fleet(flights), NO_LIFE))
    flights.loc[5, column] = value
    with pytest.warns(DataNote, match=f"Set aside.*{column} {value} on engine SIM-001, flight 6"):
        dirty = latest(today, learn(read_fleet(flights), NO_LIFE))
    assert clean["alert"].sum() == 15
    pd.testing.assert_series_equal(dirty["fault"][dirty["alert"]], clean["fault"][clean["alert"]])


def test_a_faulty_engine_labelled_nominal_leaves_the_alerts_as_they_are(today):
    flights = simulate(40, seed=60).flights
    unit = flights.query("fault == 'hpt'")["unit"].iloc[0]
    flights.loc[flights["unit"] == unit, "fault"] = "nominal"
    with pytest.warns(DataNote, match=f"Set aside the flights of {unit} "):
        assert latest(today, learn(read_fleet(flights), NO_LIFE))["alert"].sum() == 15


@pytest.mark.parametrize("before_the_end", [0, 4])
def test_a_sentinel_on_a_faulty_engine_changes_neither_fault_nor_life(model, before_the_end):
    flights = simulate(1, seed=62, faults=["fan"], faulty=1).flights[:-20]
    clean = latest(flights, model).iloc[0]
    flights.loc[len(flights) - 1 - before_the_end, "SmFan"] = -999
    dirty = latest(flights, model).iloc[0]
    assert (dirty["fault"], dirty["alert"]) == ("fan", True)
    assert dirty["rul"] == pytest.approx(clean["rul"], abs=3)


@settings(max_examples=25, phases=[Phase.generate])
@given(st.integers(0, 59), st.sampled_from([*"abcdef", "load"]), st.sampled_from([0, -999, 9999, 512, 540, np.nan]))
def test_no_single_cell_raises_an_alert_or_a_lasting_suspicion(pumps, row, column, value):
    flights = pump(130, 80)
    flights.loc[row, column] = value
    table = each_flight(flights, pumps)
    assert not table["alert"].any()
    assert table.loc[80, ["fault", "suspect_sensor"]].tolist() == ["nominal", ""]


@pytest.mark.parametrize("missing", ["Mach", "T2", "TRA"])
def test_a_missing_condition_is_inferred_or_summed_out(diagnoser, missing):
    flights = simulate(8, seed=63, faults=["hpt"], faulty=0.5, abrupt=1).flights
    truth = flights.groupby("unit", observed=True)["fault"].last().astype(str)
    flights.loc[flights["cycle"] > 15, missing] = np.nan
    with pytest.warns(DataNote, match=f"Missing.*{missing}"):
        table = latest(flights, diagnoser)
    assert table["fault"].tolist() == truth.tolist()
    assert table["alert"].tolist() == (truth == "hpt").tolist()


def test_evidence_that_stays_missing_is_unknown_and_never_nominal(pumps):
    flights = pump(131)
    flights.loc[flights["cycle"] > 100, "f"] = np.nan  # The only sensor that shows `seal`.
    last = each_flight(flights, pumps).loc[200]
    assert (last["fault"], last["alert"], last["evidence"]) == ("unknown", False, "no usable readings of f")


def test_a_biased_sensor_leaves_remaining_life_as_it_is(model):
    clean, biased = (latest(simulate(8, seed=64, faulty=0, sensor_fault=s).flights, model) for s in (None, "T50=-2"))
    assert biased["suspect_sensor"].eq("T50").all()
    assert biased["rul"].to_numpy() == pytest.approx(clean["rul"], abs=3)


def test_a_sensor_in_another_unit_is_named(diagnoser):
    flights = simulate(8, seed=65, faulty=0).flights
    table = latest(flights.assign(Wf=flights["Wf"] * 0.4536), diagnoser)
    assert table[["fault", "suspect_sensor", "alert"]].values.tolist() == [["nominal", "Wf", False]] * 8
    assert table["evidence"].str.contains("in another unit").all()


def test_frozen_sensors_give_no_verdict_and_no_life(model):
    flights = simulate(1, 60, seed=66, faulty=0).flights
    flights.loc[20:, "SmFan":"Nc"] = flights.loc[19, "SmFan":"Nc"].to_numpy(float)
    last = latest(flights, model).iloc[0]
    assert (last["fault"], last["rul_low"], last["rul_high"]) == ("unknown", 0, last["horizon"])
    assert 20 <= last["since"] <= 24
    assert np.isnan(last["rul"])


def test_two_spikes_on_the_flight_before_a_wash_leave_nothing_behind(model):
    pairs = list(itertools.combinations(["SmFan", "SmLPC", "SmHPC", "Wf", "T48", "T50", "Nf", "Nc"], 2))
    flights = simulate(len(pairs), 80, seed=67, faulty=0).flights
    units = flights["unit"].unique()
    for unit, pair in zip(units, pairs, strict=True):
        flights.loc[(flights["unit"] == unit) & (flights["cycle"] == 50), list(pair)] *= 0.9
    washes = pd.DataFrame({"unit": units, "cycle": 51, "kind": "wash"})
    assert not diagnose(read_fleet(flights, events=washes), model)["alert"].any()
