import numpy as np
import pandas as pd
import pytest
from planted import NO_LIFE, SIGNATURES, each_flight, pump, pump_history

from refmodel import diagnose, learn, read_fleet


def signatures(model):
    learned = model.indicators.health.signatures
    return learned.mean * model.indicators.baseline.noise[0]


def test_one_engine_per_fault_is_enough_even_from_findings():
    history = pump_history(per_fault=1)
    findings = history.query("fault != 'nominal'").groupby("unit").last().reset_index()[["unit", "cycle", "fault"]]
    model = learn(read_fleet(history.drop(columns="fault"), conditions="load", findings=findings))
    assert model.methods[0] == "signatures"
    assert signatures(model) == pytest.approx(np.array([*SIGNATURES.values()]), abs=1.0)
    assert each_flight(pump(120, rub=(100, 40)), model).loc[150:, "faults"].eq("rub").all()


def test_the_tan_is_the_default_with_enough_engines_and_a_wrong_label_moves_nothing():
    history = pump_history(per_fault=6)
    history.loc[(history["unit"] == 30) & (history["fault"] == "leak"), "fault"] = "rub"
    history.loc[(history["unit"] == 0) & (history["cycle"] > 100), "fault"] = "seal"
    model = learn(read_fleet(history, conditions="load"))
    assert model.methods[0] == "tan"
    assert signatures(model) == pytest.approx(np.array([*SIGNATURES.values()]), abs=0.6)
    assert set(each_flight(pump(121, leak=(50, 1), rub=(120, 1)), model).loc[200, "faults"].split("+")) == {
        "leak",
        "rub",
    }


def test_a_label_of_two_faults_is_a_class_and_counts_as_each():
    history = pd.concat([pump_history(), pump(90, leak=(100, 1), rub=(100, 1))])
    last = each_flight(pump(122, leak=(60, 1), rub=(120, 1)), learn(read_fleet(history, conditions="load"))).loc[200]
    assert last["fault"] == "leak+rub"
    assert min(last[["p_leak", "p_rub", "p_leak+rub"]]) > 0.85
    assert last["size"] == pytest.approx(1, abs=0.2)


def test_ncmapss_from_one_engine_per_fault(shared):
    fleet, named, false = read_fleet(shared / "ncmapss/fan_hpc_hpt.csv"), [], []
    cause = fleet.labels[fleet.engines.ends]
    for draw in range(10):
        rng = np.random.default_rng(draw)
        training = np.isin(fleet.engine, [rng.choice(np.flatnonzero(cause == label)) for label in (1, 2, 3)])
        test = fleet.take(~training)
        found = diagnose(test, learn(fleet.take(training), NO_LIFE), each_flight=True)["fault"]
        named.append(
            (found == np.array(test.classes)[test.labels])[test.engines.total("", test.labels > 0) >= 20].mean()
        )
        false.append(found[test.labels == 0].isin(test.faults).mean())
    assert np.mean(named) >= 0.81
    assert np.mean(false) <= 0.1
