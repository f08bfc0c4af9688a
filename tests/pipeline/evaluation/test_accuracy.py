import numpy as np
import pytest
from planted import NO_LIFE

from refmodel import (
    DataNote,
    ReferenceModel,
    diagnose,
    evaluate,
    read_fleet,
    simulate,
)
from refmodel.pipeline.evaluation.tallies import Answers, Tally, faults_of


def tan_result(evaluation, features):
    return next(r for r in evaluation.results if (r["features"], r["fault"], r["method"]) == (features, "all", "tan"))


def test_accuracy_on_cruise(shared):
    evaluation = evaluate(read_fleet(shared / "cruise/flights.csv", indicators="SmFan,SmLPC,SmHPC"))
    assert len(evaluation.results) == 24
    assert tan_result(evaluation, "indicators")["accuracy"] >= 97.4
    assert tan_result(evaluation, "all")["accuracy"] >= 99
    assert tan_result(evaluation, "all")["fp"] <= 0.5


def test_accuracy_on_ncmapss(shared):
    fleet = read_fleet(shared / "ncmapss/fan_hpc_hpt.csv")
    result = tan_result(evaluate(fleet), "all")
    assert result["accuracy"] >= 87
    assert result["fp"] <= 6
    assert result["right_when_sure"] >= 97
    assert result["unknown"] <= 1
    named = diagnose(fleet).set_index("unit")["fault"][list(fleet.units)]
    assert np.sum(named == np.array(fleet.classes)[fleet.labels[fleet.engines.ends]]) >= 21


def test_the_papers_plain_method_is_near_wekas(shared):
    evaluation = evaluate(read_fleet(shared / "cruise/flights.csv", indicators="SmFan,SmLPC,SmHPC"), paper=True)
    assert 87 < tan_result(evaluation, "indicators")["accuracy"] < 93


def test_labels_that_say_nothing_stay_unlearned_on_held_out_engines():
    flights = simulate(40, 60, seed=1, faulty=0).flights
    flights["fault"] = np.random.default_rng(0).choice(["nominal", "fan"], 40)[flights["unit"].cat.codes]
    # Each engine's own level gives its label away to anything that was fitted with that engine in sight.
    flights["T48"] += np.random.default_rng(1).normal(0, 30, 40)[flights["unit"].cat.codes]
    assert tan_result(evaluate(read_fleet(flights)), "all")["accuracy"] < 70


def test_a_class_with_few_engines_is_noted():
    with pytest.warns(DataNote, match="has 2 engines, fewer than the 4 folds"):
        evaluation = evaluate(
            read_fleet(simulate(8, 60).flights), folds=4, fault="FAN", reference=ReferenceModel.turbofan()
        )
    assert [(r["fault"], r["method"]) for r in evaluation.results] == [
        ("fan", "signatures"),
        ("fan", "nb"),
        ("fan", "tan"),
        ("fan", "reference"),
    ]


def test_a_fault_counts_once_per_life_and_a_foreign_mode_is_a_wrong_fault():
    made = simulate(12, seed=3, faults=["hpt"], faulty=0.5, maintenance=True)
    content = ReferenceModel.turbofan().spec.model_dump(exclude_defaults=True)
    content = {"failure_modes": {"erosion": content["failure_modes"]["hpt"]}}
    fleet = read_fleet(made.flights.drop(columns="fault"), findings=made.findings, events=made.events)
    results = evaluate(fleet, folds=3, fault="hpt", reference=ReferenceModel.from_dict(content)).results
    assert {result["onsets"] for result in results} == {len(made.findings)}
    assert results[-1]["confusion"]["hpt"]["other fault"] > 100
    assert results[-1]["named"] == 0
    assert results[0]["named_low"] < results[0]["named"] <= results[0]["named_high"]


@pytest.mark.parametrize("source", ["findings", "failures"])
def test_an_engines_last_flights_do_not_move_its_earlier_probabilities(source):
    made = simulate(24, seed=2, faults=["fan", "hpt"], faulty=1)
    flights = made.flights.drop(columns=["fault", *["rul"] * (source == "findings")])
    late = (flights["unit"] == "SIM-001") & (flights["cycle"] > 60)
    found = [
        diagnose(
            read_fleet(table, findings=made.findings if source == "findings" else None), None, NO_LIFE, each_flight=True
        )
        .query("unit == 'SIM-001' and cycle <= 60")["p_nominal"]
        .to_numpy()
        for table in (flights, flights.assign(T48=flights["T48"] + 15 * late, Wf=flights["Wf"] + 0.004 * late))
    ]
    assert found[0] == pytest.approx(found[1], abs=1e-9)


def test_no_error_on_a_few_engines_is_not_certainty():
    truth, classes = np.tile([0, 1], 150), ("nominal", "leak")
    answers = Answers.of_one_class(np.eye(2)[truth], classes, has_nominal=True)
    engine = np.arange(300) // 100
    result = Tally.of(truth, answers, faults_of(classes, True), engine, 3, engine, None).summary(classes)
    assert result["fp"] == 0
    assert result["fp_high"] > 50
