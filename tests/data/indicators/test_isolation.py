import numpy as np
import pandas as pd
import pytest
from airline_like import airline_scores
from planted import judged

from refmodel import Settings, diagnose, learn, read_fleet, simulate


def test_a_fault_left_out_of_training_reads_unknown(diagnoser):
    model = learn(read_fleet(simulate(60, seed=206, faults=["hpc", "hpt"]).flights), Settings(members=5))
    flights = simulate(40, seed=207, faults=["fan"], faulty=1).flights
    table = judged(flights, model).query("faulty_for >= 10")
    unknown = table[table["fault"] == "unknown"]
    assert len(unknown) >= 0.8 * len(table)
    assert unknown["evidence"].str.contains("SmFan").mean() > 0.9
    assert (unknown["rul_high"] - unknown["rul_low"] > unknown["horizon"] / 2).all()
    assert np.mean(judged(simulate(100, seed=208).flights, diagnoser)["fault"] == "unknown") <= 0.01


@pytest.mark.parametrize("fault", ["T48=2", "T50=-2", "T2=2", "T48=stuck"])
def test_one_bad_sensor_is_a_suspect_and_not_a_module_fault(diagnoser, fault):
    table = diagnose(read_fleet(simulate(60, seed=209, faulty=0, sensor_fault=fault).flights), diagnoser)
    assert table["fault"].isin(["fan", "hpc", "hpt"]).mean() <= 0.1
    assert table["suspect_sensor"].eq(fault.partition("=")[0]).mean() >= 0.9


def test_modules_never_trained_on_alert_as_unknown_and_rank_with_the_worst(model):
    flights = simulate(25, seed=213, faults=["fan", "hpc", "hpt", "lpt", "lpc"]).flights
    table = diagnose(read_fleet(flights), model)
    truth = flights.groupby("unit", observed=True)["fault"].last().astype(str)[table["unit"]].to_numpy()
    strange = np.isin(truth, ["lpt", "lpc"])
    assert table.loc[strange, ["fault", "alert"]].values.tolist() == [["unknown", True]] * strange.sum()
    assert strange[: strange.sum() + (table["rul"] == 0).sum()].sum() == strange.sum()


def test_airline_from_findings(shared):
    def records(name):
        return {"source": shared / f"airline/{name}.csv.gz", "events": shared / f"airline/{name}_events.csv"}

    model = learn(read_fleet(**records("history"), findings=shared / "airline/history_findings.csv"))
    table = diagnose(read_fleet(**records("new"), like=model.roles), model, each_flight=True)
    scores = airline_scores(table, pd.read_csv(shared / "airline/new_truth.csv.gz"))
    assert scores["single faults"] >= 97
    assert scores["two faults"] >= 92
    assert scores["alerted"] >= 98
    assert scores["false alerts per 1,000"] <= 1
    assert scores["shifted sensors"] >= 90
