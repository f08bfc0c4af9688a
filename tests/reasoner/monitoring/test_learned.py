import numpy as np
import pytest
from planted import NO_LIFE, with_truth

from refmodel import (
    DataNote,
    diagnose,
    learn,
    read_fleet,
    simulate,
)


def test_an_engine_that_is_faulty_from_its_first_flight(shared):
    fleet, right = read_fleet(shared / "cruise/flights.csv"), []
    for fold in range(10):
        late = fleet.take((fleet.engine % 10 == fold) & (fleet.labels > 0))
        table = diagnose(late, learn(fleet.take(fleet.engine % 10 != fold)), each_flight=True)
        right.append(table["fault"] == np.array(late.classes)[late.labels])
    assert np.concatenate(right).mean() >= 0.9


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
    table = with_truth(diagnose(read_fleet(flights), learn(read_fleet(holed(15)), NO_LIFE), each_flight=True), flights)
    assert np.mean(table["fault"] == table["true"]) > 0.93
