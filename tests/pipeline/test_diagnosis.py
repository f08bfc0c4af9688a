import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import with_truth

from refmodel import (
    DataNote,
    FleetState,
    InputError,
    ReferenceModel,
    Settings,
    diagnose,
    evaluate,
    learn,
    read_fleet,
    simulate,
)

QUICK = Settings(remaining_life=False)


def tan_result(evaluation, features):
    return next(r for r in evaluation.results if (r["features"], r["fault"], r["method"]) == (features, "all", "tan"))


def test_accuracy_on_cruise(shared):
    evaluation = evaluate(read_fleet(shared / "cruise/flights.csv", indicators="SmFan,SmLPC,SmHPC"))
    assert len(evaluation.results) == 16
    assert tan_result(evaluation, "indicators")["accuracy"] >= 97.4
    assert tan_result(evaluation, "all")["accuracy"] >= 99
    assert tan_result(evaluation, "all")["fp"] <= 0.5


def test_accuracy_on_ncmapss(shared):
    fleet = read_fleet(shared / "ncmapss/fan_hpc_hpt.csv")
    result = tan_result(evaluate(fleet), "all")
    assert result["accuracy"] >= 82
    assert result["fp"] <= 10
    assert result["unknown"] <= 1
    named = diagnose(fleet).set_index("unit")["fault"][list(fleet.units)]
    assert np.sum(named == np.array(fleet.classes)[fleet.labels[fleet.engines.ends]]) >= 21


def test_the_papers_plain_method_is_near_wekas(shared):
    evaluation = evaluate(read_fleet(shared / "cruise/flights.csv", indicators="SmFan,SmLPC,SmHPC"), paper=True)
    assert 87 < tan_result(evaluation, "indicators")["accuracy"] < 93


def test_an_engine_that_is_faulty_from_its_first_flight(shared):
    fleet, right = read_fleet(shared / "cruise/flights.csv"), []
    for fold in range(10):
        late = fleet.take((fleet.engine % 10 == fold) & (fleet.labels > 0))
        right.append(learn(fleet.take(fleet.engine % 10 != fold)).judge(late, "tan").verdict == late.labels)
    assert np.concatenate(right).mean() >= 0.9


def test_labels_that_say_nothing_stay_unlearned_on_held_out_engines():
    flights = simulate(40, 60, seed=1, faulty=0).flights
    flights["fault"] = np.random.default_rng(0).choice(["a", "b"], 40)[flights["unit"].cat.codes]
    assert tan_result(evaluate(read_fleet(flights, nominal="none")), "all")["accuracy"] < 70


def test_a_class_with_few_engines_is_noted():
    with pytest.warns(DataNote, match="has 2 engines, fewer than the 4 folds"):
        evaluation = evaluate(
            read_fleet(simulate(8, 60).flights), folds=4, fault="FAN", reference=ReferenceModel.turbofan()
        )
    assert [(r["fault"], r["method"]) for r in evaluation.results] == [
        ("fan", "nb"),
        ("fan", "tan"),
        ("fan", "reference"),
    ]


def test_onsets_evidence_and_order(model):
    flights = simulate(24, seed=11, abrupt=1).flights
    table = diagnose(read_fleet(flights), model)
    truth = flights[flights["fault"] != "nominal"].groupby("unit", observed=True).first()
    faulty = table[table["fault"] != "nominal"].set_index("unit")
    assert faulty["fault"].to_dict() == truth["fault"].to_dict()
    assert (faulty["since"] - truth["cycle"]).abs().median() <= 1
    assert faulty["evidence"][faulty["fault"] == "fan"].str.contains(r"SmFan \+").all()
    assert table["fault"][-6:].eq("nominal").all()
    assert table["rul"][:10].is_monotonic_increasing
    assert table.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1)
    asked = diagnose(read_fleet(flights), model, fault="HPC")
    assert asked["fault"].value_counts().to_dict() == {"other": 12, "hpc": 6, "nominal": 6}
    assert asked["fault"][:6].eq("hpc").all()


def test_an_unlogged_repair_returns_to_nominal(model):
    flights = simulate(12, seed=12, faulty=0).flights
    flights.loc[flights["cycle"].between(40, 80), "SmFan"] += 4
    flights.loc[flights["cycle"].between(40, 80), "Wf"] -= 0.025
    table = diagnose(read_fleet(flights), model, each_flight=True)
    assert table["p_fan"][table["cycle"] == 80].min() > 0.9
    assert table["fault"][table["cycle"] == 90].eq("nominal").all()


def test_rarer_priors_make_a_fault_less_likely(model):
    fleet = read_fleet(simulate(12, seed=13).flights)
    plain, rare = (diagnose(fleet, model, each_flight=True, priors=p)["p_fan"] for p in (None, {"fan": 1e-5}))
    assert rare.sum() < plain.sum()


def test_conditions_far_outside_training_are_unknown(model):
    flights = simulate(4, 40, seed=14, faulty=0).flights
    flights.loc[flights["cycle"] == 30, "alt"] = 5000
    with pytest.warns(DataNote, match="alt far outside"):
        table = diagnose(read_fleet(flights), model, each_flight=True)
    odd = table[table["cycle"] == 30]
    assert odd["fault"].eq("unknown").all()
    assert odd["evidence"].str.contains("outside those seen in training: alt 5000").all()
    assert table["fault"][table["cycle"] != 30].eq("nominal").all()


def test_empty_cells_missing_cycles_and_categories():
    def holed(seed):
        flights, rng = simulate(45, seed=seed, abrupt=1).flights, np.random.default_rng(seed)
        readings = flights.loc[:, "alt":"Nc"]
        flights[readings.columns] = readings.mask(rng.random(readings.shape) < 0.1)
        return flights.assign(route=rng.choice(["north", "south"], len(flights))).sample(frac=0.9, random_state=seed)

    flights = holed(16)
    table = with_truth(diagnose(read_fleet(flights), learn(read_fleet(holed(15)), QUICK), each_flight=True), flights)
    assert np.mean(table["fault"] == table["true"]) > 0.93


@settings(max_examples=8)
@given(st.integers(1, 140), st.integers(0, 50))
def test_later_flights_and_other_engines_never_change_a_result(model, last, seed):
    flights = simulate(4, seed=seed).flights
    whole = diagnose(read_fleet(flights), model, each_flight=True)
    early = diagnose(
        read_fleet(flights[(flights["cycle"] <= last) & (flights["unit"] != "SIM-002")]), model, each_flight=True
    )
    expected = whole[(whole["cycle"] <= last) & (whole["unit"] != "SIM-002")].reset_index(drop=True)
    pd.testing.assert_frame_equal(early, expected, atol=1e-6)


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
