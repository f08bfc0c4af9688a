import numpy as np
import pandas as pd
import pytest
from planted import NO_LIFE, each_flight

from refmodel import DataNote, FleetState, Settings, diagnose, evaluate, learn, read_fleet, simulate
from refmodel.models.network import NO_PARENT
from refmodel.pipeline.drawing import draw, network_to_export

ROWS = {"unit": "none", "cycle": "none", "conditions": "none"}


def differences(rows, seed):
    """The fault is a small difference between two sensors that swing widely together."""
    rng = np.random.default_rng(seed)
    faulty, swing = rng.random(rows) < 0.3, 30 * rng.normal(size=rows)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["inlet", "outlet", "c", "d"])
    table = table.assign(inlet=table["inlet"] + swing, outlet=table["outlet"] + swing + 6 * faulty)
    return read_fleet(table.assign(fault=np.where(faulty, "leak", "nominal")), **ROWS)


def right(fleet, model):
    table = diagnose(fleet, model, each_flight=True)
    return table, table["fault"] == np.array(fleet.classes)[fleet.labels]


def test_an_index_is_learned_named_and_explained():
    with pytest.warns(DataNote, match="Chosen on held-out rows"):
        model = learn(differences(600, 0), Settings(bins="mdl"))
    formula = model.indicators.learned.formulas["leak_index"]
    assert sorted(formula.split()[1:4:2]) == ["z(inlet)", "z(outlet)"]
    assert formula in draw(model).source
    table, correct = right(differences(2000, 1), model)
    assert correct.mean() > 0.96
    assert table.query("fault == 'leak'")["evidence"].iloc[0].startswith("leak_index")
    assert right(differences(2000, 1), learn(differences(600, 0), Settings(bins="mdl", plain=True)))[1].mean() < 0.8


def runs(seed, onset):
    """One run per class, as in a process plant. One fault moves a single sensor, and one only shakes another."""
    rng, tables = np.random.default_rng(seed), []
    for unit, fault in enumerate(("nominal", "step", "shake")):
        values, faulty = rng.normal(size=(300, 4)), np.arange(300) >= onset
        values[faulty, 0] += 3 * (fault == "step")
        values[faulty, 1] *= 4 if fault == "shake" else 1
        labels = np.where(faulty, fault, "nominal")
        tables.append(pd.DataFrame(values, columns=list("abcd")).assign(unit=unit, cycle=range(300), fault=labels))
    return pd.concat(tables, ignore_index=True)


def test_one_run_per_class_that_is_faulty_from_its_first_row():
    model = learn(read_fleet(runs(0, onset=0), conditions="none"))
    assert not model.choices.own_level
    assert right(read_fleet(runs(1, onset=100), like=model.roles), model)[1].mean() > 0.9


def test_learned_indicators_carry_over_in_a_state():
    model = learn(read_fleet(runs(0, onset=0), conditions="none"))
    evidence = model.read(training := read_fleet(runs(0, onset=0), like=model.roles)).with_learned(training.labels)
    assert "b_scatter" in evidence.learned
    table, state = runs(1, onset=100).query("unit == 2"), FleetState()
    days = [
        state.update(read_fleet(part, like=model.roles), model, each_flight=True) for part in (table[:110], table[110:])
    ]
    pd.testing.assert_frame_equal(pd.concat(days).set_index("cycle"), each_flight(table, model))


def test_sure_answers_are_right_although_gradual_faults_begin_unseen():
    model = learn(read_fleet(simulate(60, seed=1, abrupt=0).flights), NO_LIFE)
    fleet = read_fleet(simulate(100, seed=2, abrupt=0).flights)
    for method in model.methods:
        table = diagnose(fleet, model, method=method, each_flight=True)
        correct = table["fault"] == np.array(fleet.classes)[fleet.labels]
        assert correct[table["probability"] >= 0.99].mean() > 0.98
        assert table["probability"].mean() == pytest.approx(correct.mean(), abs=0.035)


def test_tennessee_eastman(shared):
    model = learn(read_fleet(shared / "plants/tep_train.csv.gz", conditions="none"))
    table, correct = right(read_fleet(shared / "plants/tep_test.csv.gz", like=model.roles), model)
    assert correct.mean() >= 0.72
    assert correct[table["probability"] >= 0.99].mean() >= 0.9


@pytest.mark.parametrize(("part", "least"), [("cooler", 98), ("valve", 98), ("pump", 98), ("accumulator", 93)])
def test_a_hydraulic_rig(shared, part, least):
    rig = pd.read_csv(shared / "plants/hydraulic.csv.gz")
    evaluation = evaluate(read_fleet(rig.iloc[:, :-4].assign(fault=rig[part]), nominal="none", **ROWS))
    assert evaluation.table.set_index("method")["accuracy"]["tan"] >= least


@pytest.mark.parametrize("given_to", ["learn", "diagnose"])
def test_calibration_softens_the_evidence_and_not_the_priors(given_to):
    rng, rates = np.random.default_rng(0), {"a": 0.01, "b": 0.01}
    labels = rng.choice(["nominal", "a", "b"], 900)
    # Twenty copies of one weak sensor make naive Bayes far too sure.
    readings = (0.5 * (labels == "a") - 0.5 * (labels == "b") + rng.normal(size=900))[:, None] + rng.normal(
        0, 0.1, (900, 20)
    )
    fleet = read_fleet(pd.DataFrame(readings).add_prefix("s").assign(fault=labels), **ROWS)
    model = learn(fleet, Settings(priors=rates if given_to == "learn" else None))
    assert model.choices.calibrations["nb"].exponents[0] < 0.5
    table = diagnose(fleet, model, method="nb", priors=rates if given_to == "diagnose" else None)
    assert 0.005 < table["p_a"].mean() < 0.025


def test_a_few_rows_choose_nothing_and_make_no_model_surer():
    for seed in range(5):
        choices = learn(differences(24, seed)).choices
        assert (choices.bins, choices.learned_indicators) == ("auto", False)
        assert max(choices.calibrations["tan"].exponents) <= 1


def test_each_method_exports_its_own_binned_network():
    model = learn(differences(600, 0))
    assert model.networks["tan"].gaussian
    assert set(network_to_export(model, "nb").forest.parents) == {NO_PARENT}
    assert network_to_export(model, "tan").gaussian is None
