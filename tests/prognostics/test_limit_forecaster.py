import numpy as np
import pandas as pd
import pytest
from planted import SIGNATURES, growing_fleet, life_scores_of

from refmodel import FleetModel, FleetState, ReferenceModel, Settings, diagnose, learn, read_fleet, trend

CRACK = {"limits": [{"indicator": "crack", "above": 25}]}


def pump_model(leak, rub):
    modes = {
        name: {
            "prior": 0.01,
            "limit": limit,
            "signature": dict(zip("abcdef", map(float, SIGNATURES[name]), strict=True)),
        }
        for name, limit in (("leak", leak), ("rub", rub))
    }
    return ReferenceModel.from_dict({"failure_modes": modes})


def learned(reference, failing=0):
    table = growing_fleet(0, 20, failing).drop(columns="fault")
    return learn(read_fleet(table, conditions="load", label="none"), Settings(horizon=80), reference)


def scored(model):
    table = growing_fleet(100, 0, 20)
    found, late = diagnose(read_fleet(table, like=model.roles), model, each_flight=True), table["rul"] < 40
    return life_scores_of(found[late], table["rul"][late])


def test_limits_forecast_without_any_failure_and_survive_saving(tmp_path):
    learned(pump_model(1.2, 2.4)).save(tmp_path / "m")
    error, coverage = scored(model := FleetModel.load(tmp_path / "m"))
    assert error < 18  # Knowing only that the end is within the horizon gives 23.
    assert coverage > 0.8
    margins = trend(read_fleet(growing_fleet(100, 0, 2), like=model.roles), model).query("unit == '100'")
    assert margins["leak_margin"].iloc[[0, -1]].tolist() == pytest.approx([1.2, 0], abs=0.25)


def test_a_few_failures_refine_a_wrong_limit():
    wrong = pump_model(2.0, 4.0)
    assert scored(learned(wrong, failing=3))[0] < 0.75 * scored(learned(wrong))[0]


def cracks(specimens=30):
    """By Paris's law, which is none of the courses that the forecast weighs."""
    rng, tables = np.random.default_rng(0), []
    for unit, life in enumerate(rng.uniform(150, 260, specimens)):
        cycle = np.arange(10, life + 25, 10)
        crack = 9 / (1 - 0.4 * cycle / life) ** 2 + rng.normal(0, 0.05, len(cycle))
        tables.append(pd.DataFrame({"unit": unit, "cycle": cycle, "crack": crack, "left": life - cycle}))
    return pd.concat(tables, ignore_index=True)


def test_an_indicators_limit_alone_is_a_model():
    table = cracks()
    fleet = read_fleet(table.drop(columns="left"), conditions="none", label="none")
    model = learn(fleet, Settings(horizon=100), ReferenceModel.from_dict(CRACK))
    found, before = diagnose(fleet, model, each_flight=True), table["left"] > 0
    error, coverage = life_scores_of(found[before], table["left"][before])
    assert error < 15
    assert coverage > 0.8
    assert found["alert"].tolist() == (table["crack"] > 25).tolist()
    assert found["evidence"][found["alert"]].eq("past its limit: crack above 25").all()
    state = FleetState()
    days = [state.update(fleet.take(rows), model, each_flight=True) for rows in (fleet.cycle < 95, fleet.cycle > 95)]
    assert np.sort(pd.concat(days)["rul"]) == pytest.approx(np.sort(found["rul"]), abs=1e-3)


def test_a_fault_without_a_limit_is_not_called_safe():
    model = learned(pump_model(1.2, None))
    row = diagnose(read_fleet(growing_fleet(100, 0, 2), like=model.roles), model).set_index("fault").loc["rub"]
    assert row["beyond_experience"]
    assert row["rul_low"] < 20


def test_limits_alone_take_a_table_with_failures_and_give_its_margins():
    table = cracks(6).rename(columns={"left": "rul"}).query("rul >= 0")
    fleet, reference = read_fleet(table, conditions="none", label="none"), ReferenceModel.from_dict(CRACK)
    assert diagnose(fleet, reference)["rul"].max() < 30
    assert trend(fleet, reference)["crack_margin"].to_numpy() == pytest.approx(25 - table["crack"])
