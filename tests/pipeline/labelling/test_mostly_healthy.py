import pandas as pd
import pytest
from airline_like import airline_scores
from planted import each_flight, moved, pump, pump_history

from refmodel import FleetModel, InputError, ReferenceModel, diagnose, learn, read_fleet
from refmodel.pipeline.labelling.mostly_healthy import with_healthy_labels


def test_faulty_flights_are_left_out_of_what_counts_as_healthy():
    table = pump_history()
    healthy = with_healthy_labels(read_fleet(table, conditions="load", label="none"), None).labels == 0
    assert healthy[table["fault"] == "nominal"].mean() > 0.98
    assert healthy[table["fault"] != "nominal"].mean() < 0.2


@pytest.mark.parametrize("label", ["none", "fault"])
def test_without_faults_to_learn_from_whatever_is_abnormal_alerts(label, tmp_path):
    learn(read_fleet(pump_history().assign(fault="nominal"), conditions="load", label=label)).save(tmp_path / "m")
    found = each_flight(pump(99, leak=(100, 1)), FleetModel.load(tmp_path / "m"))
    assert set(found["fault"].loc[:99]) == {"nominal"}
    assert set(found["fault"].loc[105:]) == {"unknown"}
    assert found["alert"].loc[105:].all()
    assert found["evidence"].iloc[-1].startswith("abnormal: a +")


def test_independent_rows_without_labels_are_refused():
    with pytest.raises(InputError, match="engines with several flights"):
        learn(read_fleet(pump(1), unit="none", cycle="none", conditions="load", label="none"))


@pytest.mark.parametrize(
    ("kind", "least"),
    [("percent", {"single faults": 97, "two faults": 90}), ("sign", {"single faults": 85}), (None, {})],
)
def test_an_airline_without_labels(shared, kind, least):
    def read(name):
        return read_fleet(shared / f"airline/{name}.csv.gz", events=shared / f"airline/{name}_events.csv", label="none")

    reference = kind and ReferenceModel.from_signatures(shared / "airline/signatures.csv", kind)
    found = diagnose(read("new"), learn(read("history"), reference=reference), each_flight=True)
    scores = airline_scores(found, pd.read_csv(shared / "airline/new_truth.csv.gz"))
    assert all(scores[name] >= value for name, value in (least | {"alerted": 97}).items())
    assert scores["false alerts per 1,000"] <= 1


@pytest.mark.parametrize("features", ["a,b,c", "a"])
def test_a_fault_is_not_excused_as_another_unit_or_as_the_only_sensors_shift(features):
    def small(flights):
        return flights.assign(a=flights["a"] - 490)  # The fault then raises it by a third.

    model = learn(read_fleet(small(pump_history(0)), conditions="load", label="none", features=features))
    last = each_flight(small(moved(pump(99), 100, [10, 8, 0, 0, 0, 0])), model).iloc[-1]
    assert (last["fault"], last["alert"]) == ("unknown", True)
