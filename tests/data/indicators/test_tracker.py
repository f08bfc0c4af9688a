import numpy as np
import pandas as pd
import pytest
from planted import each_flight, pump

from refmodel import diagnose, read_fleet, simulate


def test_wear_is_no_fault_on_a_record_ten_times_as_long_as_any_learned_from(pumps):
    flights = pd.concat([pump(unit, 2000) for unit in range(100, 110)])
    table = diagnose(read_fleet(flights, like=pumps.roles), pumps, each_flight=True)
    assert table["fault"].ne("nominal").mean() < 0.003
    assert table["alert"].mean() < 0.001


def test_the_turbofans_wear_over_1500_flights_is_no_fault(diagnoser):
    table = diagnose(read_fleet(simulate(20, 1500, seed=3, faulty=0).flights), diagnoser, each_flight=True)
    assert table["fault"].eq("nominal").mean() > 0.97
    assert table["alert"].mean() < 0.001


@pytest.mark.parametrize(("growing", "slack"), [(1, 0), (60, 12)])
def test_size_growth_and_onset(pumps, growing, slack):
    table = each_flight(pump(101, leak=(80, growing)), pumps)
    last = table.loc[200]
    assert (last["fault"], last["faults"], last["alert"], last["size_rub"]) == ("leak", "leak", True, 0)
    assert last["size"] == last["size_leak"] == pytest.approx(1, abs=0.15)
    assert last["onset"] == pytest.approx(80, abs=slack)
    assert table["growth"][[130, 200]].tolist() == pytest.approx([(growing > 1) / growing, 0], abs=0.006)
    assert table.loc[:79, "onset"].isna().all()


def test_faults_add_up_each_with_its_own_onset(pumps):
    table = each_flight(pump(102, 260, leak=(50, 1), rub=(120, 1), seal=(190, 1)), pumps)
    named = [set(table["faults"][cycle].split("+")) for cycle in (100, 170, 260)]
    assert named == [{"leak"}, {"leak", "rub"}, {"leak", "rub", "seal"}]
    assert table.loc[260, ["onset", "onset_leak", "onset_rub"]].tolist() == [50, 50, 120]
    assert table.loc[260, ["size_leak", "size_rub", "size_seal"]].tolist() == pytest.approx([1, 1, 1], abs=0.2)


def test_a_wrong_early_guess_is_revised(pumps):
    flights = pump(103, 300, rub=(110, 1))
    flights.loc[flights["cycle"].between(60, 109), list("abcdef")] += [3, 2, 0, 0, -1.5, 0]
    table = each_flight(flights, pumps)
    assert table.loc[[105, 150, 300], "faults"].tolist() == ["leak", "rub", "rub"]


def test_a_fault_from_the_first_flight_is_found(pumps):
    assert each_flight(pump(104, 40, rub=(1, 1)), pumps).loc[5:, "fault"].eq("rub").all()


def test_a_trained_fault_in_one_sensor_is_that_fault_and_any_other_shift_is_the_sensor(pumps):
    seal = each_flight(pump(105, seal=(100, 1)), pumps).loc[200]
    assert (seal["fault"], seal["suspect_sensor"]) == ("seal", "")
    flights = pump(106, leak=(150, 1))
    flights.loc[flights["cycle"] >= 60, "c"] -= 6
    table = each_flight(flights, pumps)
    assert table.loc[[70, 200], ["fault", "suspect_sensor", "alert"]].values.tolist() == [
        ["nominal", "c", False],
        ["leak", "c", True],
    ]


def test_a_sensor_that_recovers_is_cleared(pumps):
    flights = pump(107)
    flights.loc[flights["cycle"].between(60, 120), "c"] += 8
    assert each_flight(flights, pumps).loc[[100, 200], "suspect_sensor"].tolist() == ["c", ""]


def test_a_drift_that_fits_nothing_is_unknown_and_alerts(pumps):
    flights = pump(108)
    flights[list("abcdef")] += np.outer(((flights["cycle"] - 90) / 40).clip(0, 1), [-5, 3, 0, -6, -4, 0])
    last = each_flight(flights, pumps).loc[200]
    assert (last["fault"], last["faults"], last["alert"]) == ("unknown", "", True)
    assert last["evidence"].startswith("fits no known fault: d -")
    assert last["onset"] == pytest.approx(90, abs=12)
