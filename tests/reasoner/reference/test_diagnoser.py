import numpy as np
import pandas as pd
import pytest
from planted import SIGNATURES, each_flight, moved, pump, pump_history, pump_spec

from refmodel import DataNote, FleetState, InputError, ReferenceModel, diagnose, learn, read_fleet


def unlabelled(table, spec):
    model = ReferenceModel.from_dict(spec)
    return read_fleet(table, conditions="load", label="none", monitors=model.state_columns), model


def learned(spec, **columns):
    fleet, model = unlabelled(pump_history().assign(**columns), spec)
    return learn(fleet, reference=model)


@pytest.mark.parametrize("spelt", [float, lambda change: f"{change / 5.1}%"], ids=["units", "percent"])
def test_stated_signatures_name_faults_and_their_sizes(spelt):
    last = each_flight(pump(99, leak=(60, 1), rub=(120, 40)), learned(pump_spec(spelt))).iloc[-1]
    assert sorted(last["faults"].split("+")) == ["leak", "rub"]
    assert [last["size_leak"], last["size_rub"], last["size_seal"]] == pytest.approx([1, 1, 0], abs=0.15)
    assert last["onset"] == pytest.approx(60, abs=2)
    assert last["alert"]


def test_signs_alone_name_a_fault_of_any_proportions_but_not_one_across_a_sign():
    model = learned(pump_spec(lambda change: "up" if change > 0 else "down"))
    for change, fault in (([9, 2, 0, 0, -6, 0], "leak"), ([0, -8, 3, 7, 0, 0], "rub"), ([8, 6, 0, 0, 8, 0], "unknown")):
        assert each_flight(moved(pump(99), 100, change), model)["fault"].iloc[-1] == fault


TWINS = {
    "crack": {"prior": 0.005, "signature": pump_spec()["failure_modes"]["leak"]["signature"]},
    "oil": {"prior": 0.005},
}
CHECKS = {
    "borescope": {"false_alarm": 0.01, "detects": {"crack": 0.98}},
    "oil_low": {"false_alarm": 0.01, "detects": {"oil": 0.7}},
    "hot": {"false_alarm": 0.01, "detects": {"leak": 0.9}, "when": {"indicator": "a_drift", "above": 3}},
}


@pytest.fixture(scope="module")
def both():
    return learned(pump_spec(modes=TWINS, monitors=CHECKS), borescope=-1, oil_low=0)


@pytest.mark.parametrize(("report", "fault"), [(1, "crack"), (0, "leak")])
def test_one_inspection_settles_what_the_sensors_cannot(both, report, fault):
    flights = pump(99, leak=(60, 1)).assign(borescope=-1, oil_low=0)
    flights.loc[149, "borescope"] = report
    found = each_flight(flights, both)
    # The threshold on `a` only repeats the signatures, so it does not favour the leak.
    assert found.loc[149, ["p_nominal", "p_leak", "p_crack"]].tolist() == pytest.approx([0, 0.5, 0.5], abs=0.02)
    assert found.loc[150, f"p_{fault}"] > 0.95
    assert found["faults"].iloc[-1] == fault


def test_faults_from_sensors_and_from_monitors_are_held_together(both):
    flights = pump(99, rub=(60, 1)).assign(borescope=-1, oil_low=[0] * 100 + [1, 1, 0, 1] * 25)
    last = each_flight(flights, both).iloc[-1]
    assert sorted(last["faults"].split("+")) == ["oil", "rub"]
    assert "oil_low" in last["evidence"]


def test_a_shifted_sensor_is_suspect_and_no_fault(both):
    last = each_flight(moved(pump(99), 100, [0, 0, 7, 0, 0, 0]).assign(borescope=-1, oil_low=0), both).iloc[-1]
    assert (last["fault"], last["suspect_sensor"], last["alert"]) == ("nominal", "c", False)


@pytest.mark.parametrize("method", ["noisy-or", "nb"])
def test_daily_updates_equal_one_batch(both, method, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.concat([pump(97, 90, leak=(40, 1)), pump(98, 70), pump(99, 90, rub=(30, 20))], ignore_index=True)
    table = table.assign(borescope=rng.choice([-1, 1], 250, p=[0.98, 0.02]), oil_low=(rng.random(250) < 0.2) * 1)
    days = []
    for first, last in ((1, 1), (2, 45), (46, 46), (47, 90)):
        state, new = FleetState.load(tmp_path / "state"), table[table["cycle"].between(first, last)]
        days.append(state.update(read_fleet(new, like=both.roles), both, method=method, each_flight=True))
        state.save(tmp_path / "state")
    whole = diagnose(read_fleet(table, like=both.roles), both, method=method, each_flight=True)
    pd.testing.assert_frame_equal(pd.concat(days).sort_values(["unit", "cycle"], ignore_index=True), whole, atol=1e-6)


def test_a_model_that_needs_a_baseline_learns_it_from_the_other_engines():
    table = pump_history()
    found = diagnose(*unlabelled(table, pump_spec())).set_index("unit")["fault"]
    assert found.to_dict() == table.groupby(table["unit"].astype(str))["fault"].last().to_dict()
    with pytest.raises(InputError, match="learned from other engines"):
        diagnose(*unlabelled(pump(1), pump_spec()))


def test_a_sensor_that_the_table_lacks_is_named():
    spec = pump_spec(modes={"burn": {"prior": 0.01, "signature": {"EGT": 5}}})
    with pytest.warns(DataNote, match="EGT.*no signature for burn"):
        assert learned(spec).reference.tracked_modes == tuple(SIGNATURES)
