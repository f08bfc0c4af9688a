from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import (
    SIGNATURES,
    SMALL_ENSEMBLE,
    bearings,
    each_flight,
    growing_fleet,
    life_scores_of,
    pump,
    read_bearings,
)

from refmodel import diagnose, learn, read_fleet, simulate
from refmodel.pipeline.evaluation import life_scores
from refmodel.pipeline.evaluation.study import swapped


def scored(model, table):
    return life_scores.score(life_scores.forecasts(model, read_bearings(table)), last_only=False)


def test_a_users_own_table(bearing_model):
    result = scored(bearing_model, bearings(60, 2))
    assert result["horizon"] == pytest.approx(0.6 * 120, abs=8)
    assert result["rmse_capped"] < 7 < result["rmse_raw"]
    assert 85 < result["coverage"] < 96


def test_a_history_that_starts_in_mid_life(bearing_model):
    assert scored(bearing_model, bearings(60, 4).query("cycle > 50"))["rmse_capped"] < 9


def test_lives_ten_times_as_long_give_ten_times_the_forecast(bearing_model):
    def slowed(table):
        return read_bearings(table.assign(cycle=10 * table["cycle"], rul=10 * table["rul"]))

    test = bearings(10, 5)
    slow = diagnose(slowed(test), learn(slowed(bearings(60, 0)), SMALL_ENSEMBLE), each_flight=True)
    plain = diagnose(read_bearings(test), bearing_model, each_flight=True)
    assert slow["horizon"][0] == 10 * plain["horizon"][0]
    assert np.abs(slow["rul"] / 10 - plain["rul"]).mean() < 1


def test_the_forecast_rests_on_which_fault_it_is(failing_pumps):
    table = growing_fleet(100, 0, 20)
    fleet, late = read_fleet(table, like=failing_pumps.roles), table["rul"] < 45
    found = diagnose(fleet, failing_pumps, each_flight=True)
    error, named = life_scores_of(found[late], table["rul"][late])[0], found["fault"] != "nominal"
    assert error < 12
    assert life_scores_of(found[named], table["rul"][named])[1] > 0.75
    evidence, handed = failing_pumps.handed_over(failing_pumps.read(fleet))
    history = failing_pumps.life.history(evidence, swapped(handed.probabilities))
    wrong = failing_pumps.life.forecast(history, np.flatnonzero(late), handed.unexplained[late])
    assert np.sqrt(np.mean((wrong.rul - table["rul"][late]) ** 2)) > 1.25 * error


def test_an_engine_far_older_than_any_in_training_is_marked_and_its_interval_wide(bearing_model):
    young = bearings(8, 3).query("cycle <= 20")
    old = pd.concat([young] * 4).assign(unit=0, cycle=np.arange(1, 641))
    row = diagnose(read_bearings(old), bearing_model).iloc[0]
    assert row["beyond_experience"]
    assert row["rul_high"] - row["rul_low"] > 0.7 * row["horizon"]
    assert not diagnose(read_bearings(young), bearing_model)["beyond_experience"].any()


def test_a_step_that_has_stopped_growing_is_marked_and_not_sure_to_fail(failing_pumps):
    row = each_flight(pump(300, 260, leak=(60, 1)), failing_pumps, within=40).iloc[-1]
    assert (row["fault"], row["beyond_experience"]) == ("leak", True)
    assert row["fails_within"] < 0.8


def test_an_unknown_fault_has_a_wide_forecast(failing_pumps):
    row = each_flight(pump(301, 200, seal=(150, 20)), failing_pumps).iloc[-1]
    assert row["fault"] == "unknown"
    assert row["rul_low"] < 20 < 70 < row["rul_high"]
    assert row["rul_low"] <= row["rul"] <= row["rul_high"]


def test_washes_that_training_never_saw_do_not_shorten_a_healthy_life(model):
    made = simulate(12, seed=5, faulty=0, maintenance=True)
    washed = diagnose(read_fleet(made.flights, events=made.events), model)
    plain = diagnose(read_fleet(simulate(12, seed=5, faulty=0).flights), model)
    assert washed["rul"].mean() > plain["rul"].mean() - 3


def test_priors_act_alike_in_learning_and_in_diagnosis(failing_pumps):
    priors, fleet = {"leak": 0.01, "rub": 0.001}, read_fleet(growing_fleet(100, 2, 2), like=failing_pumps.roles)
    rated = learn(
        read_fleet(growing_fleet(0, 20, 14), conditions="load"), replace(SMALL_ENSEMBLE, horizon=80, priors=priors)
    )
    pd.testing.assert_frame_equal(
        diagnose(fleet, rated, each_flight=True), diagnose(fleet, failing_pumps, each_flight=True, priors=priors)
    )


def test_with_five_failures_it_is_little_worse_than_age_alone():
    def useless(engines, seed):
        table = bearings(engines, seed)
        return table.assign(
            **{name: np.random.default_rng([seed, at]).normal(size=len(table)) for at, name in enumerate("abcd")}
        )

    training, test = useless(5, 0), useless(40, 1)
    found = diagnose(read_bearings(test), learn(read_bearings(training), SMALL_ENSEMBLE), each_flight=True)
    by_age = found.assign(rul=((training["cycle"] + training["rul"]).mean() - test["cycle"]).clip(0, found["horizon"]))
    assert life_scores_of(found, test["rul"])[0] < 1.15 * life_scores_of(by_age, test["rul"])[0]


@pytest.mark.parametrize("growing_for", [1, 12])
def test_a_fault_far_past_the_size_of_any_failure_gets_no_long_life(failing_pumps, growing_for):
    flights = pump(302, 170)
    flights[list("abcdef")] += np.outer(3 * ((flights["cycle"] - 150) / growing_for).clip(0, 1), SIGNATURES["leak"])
    row = each_flight(flights, failing_pumps, within=10).iloc[-1]
    assert (row["fault"], row["beyond_experience"]) == ("leak", True)
    assert row["rul"] < 5
    assert row["fails_within"] > 0.7


def test_a_sparse_record_of_a_dying_engine_does_not_look_safe(failing_pumps):
    table = growing_fleet(100, 0, 12).query("rul % 5 == 3")
    assert diagnose(read_fleet(table, like=failing_pumps.roles), failing_pumps)["rul"].max() < 25
