"""Recordings, findings, maintenance, unknown faults, bad sensors and alerts, on simulated fleets."""

import numpy as np
import pandas as pd
import pytest
from planted import with_truth

from refmodel import DataNote, InputError, Settings, diagnose, learn, read_fleet, simulate
from refmodel.data.onsets import from_findings
from refmodel.data.recordings import recordings

QUICK = Settings(remaining_life=False)


def judged(flights, model, **reading):
    return with_truth(
        diagnose(read_fleet(flights, like=model.roles, **reading), model, each_flight=True),
        flights.drop_duplicates(["unit", "cycle"]),
    )


@pytest.fixture(scope="module")
def diagnoser(history):
    return learn(history, QUICK)


@pytest.mark.parametrize("phase", ["Phase=CRUISE", "auto", None])
def test_recordings_give_the_diagnoses_of_their_cruise_means(diagnoser, phase):
    flights = simulate(16, seed=201).flights
    shuffled = recordings(flights).sample(frac=1, random_state=0)
    assert np.mean(judged(shuffled, diagnoser, phase=phase)["fault"] == judged(flights, diagnoser)["fault"]) >= 0.99


def test_a_flight_without_cruise_is_unknown_evidence(diagnoser):
    samples = recordings(simulate(4, 50, seed=202, faulty=0).flights, without_cruise=0.1)
    cruised = samples.groupby(["unit", "cycle"], observed=True)["phase"].agg(lambda phases: "cruise" in set(phases))
    with pytest.warns(DataNote, match="no steady cruise"):
        table = judged(samples.drop(columns="phase"), diagnoser)
    assert (table["fault"] == "unknown").tolist() == (~cruised).tolist()


def test_findings_alone_come_close_to_true_labels():
    made, test = simulate(90, seed=203, maintenance=True), simulate(90, seed=204).flights
    with pytest.warns(DataNote, match="model-labelled"):
        found = learn(
            read_fleet(made.flights.drop(columns=["fault", "rul"]), findings=made.findings, events=made.events)
        )
    tables = [judged(test, model) for model in (found, learn(read_fleet(made.flights, events=made.events), QUICK))]
    inferred, true = (np.mean(table["fault"] == table["true"]) for table in tables)
    assert found.model_labelled
    assert inferred >= true - 0.02


def test_inferred_labels_agree_with_the_planted_ones():
    made = simulate(60, seed=212, maintenance=True)
    true = read_fleet(made.flights).labels
    inferred = from_findings(
        read_fleet(made.flights.drop(columns="fault"), findings=made.findings, events=made.events)
    ).labels
    assert np.mean(inferred < 0) < 0.1
    assert np.mean(inferred[inferred >= 0] == true[inferred >= 0]) > 0.96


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


def test_a_fault_left_out_of_training_reads_unknown(diagnoser):
    model = learn(read_fleet(simulate(60, seed=206, faults=["hpc", "hpt"]).flights), Settings(members=5))
    flights = simulate(40, seed=207, faults=["fan"], faulty=1).flights
    table = judged(flights, model).query("faulty_for >= 10")
    unknown = table[table["fault"] == "unknown"]
    assert len(unknown) >= 0.8 * len(table)
    assert unknown["evidence"].str.contains("SmFan").mean() > 0.9
    assert unknown["rul"].isna().all()
    assert np.mean(judged(simulate(100, seed=208).flights, diagnoser)["fault"] == "unknown") <= 0.01


@pytest.mark.parametrize("fault", ["T48=2", "T50=-2", "T2=2", "T48=stuck"])
def test_one_bad_sensor_is_a_suspect_and_not_a_module_fault(diagnoser, fault):
    table = diagnose(read_fleet(simulate(60, seed=209, faulty=0, sensor_fault=fault).flights), diagnoser)
    assert table["fault"].isin(["fan", "hpc", "hpt"]).mean() <= 0.1
    assert table["suspect_sensor"].eq(fault.partition("=")[0]).mean() >= 0.9


def test_alerts_keep_to_their_budget(diagnoser):
    healthy = read_fleet(simulate(400, seed=210, faulty=0).flights)
    assert diagnose(healthy, diagnoser, each_flight=True, alert_budget=1)["alert"].mean() <= 0.002
    table = diagnose(read_fleet(simulate(20, seed=211, faulty=1).flights), diagnoser, alert_budget=1)
    assert table["alert"].all()
