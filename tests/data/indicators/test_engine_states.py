"""What the maintenance log does to an engine's state."""

import pandas as pd
import pytest
from planted import SIGNATURES, each_flight, pump, pump_history

from refmodel import learn, read_fleet
from refmodel.data.fleet import WASH

SENSORS = list("abcdef")


def moved(flights, after, change):
    flights.loc[flights["cycle"] > after, SENSORS] += change
    return flights


@pytest.mark.parametrize("kind", ["wash", "swap", "sensor"])
def test_light_work_clears_no_fault(pumps, kind):
    table = each_flight(pump(110, leak=(60, 1)), pumps, [(62, kind), (120, kind)])
    assert table.loc[66:, "fault"].eq("leak").all()
    assert table.loc[66:, "alert"].all()


@pytest.mark.parametrize(("kind", "change"), [("swap", [2, 1.5, 0, 0, -1.5, 0]), ("sensor", [0, 0, 0, 0, 0, 10])])
def test_a_swap_or_a_new_sensor_allows_a_shift(pumps, kind, change):
    flights = moved(pump(111), 100, change)
    assert each_flight(flights, pumps).loc[200, "fault"] != "nominal"
    table = each_flight(flights, pumps, [(100, kind)])
    assert not table["alert"].any()
    assert table.loc[200, ["fault", "suspect_sensor"]].tolist() == ["nominal", ""]


def test_a_new_sensor_ends_the_suspicion(pumps):
    flights = moved(moved(pump(112), 50, [0, 0, 7, 0, 0, 0]), 120, [0, 0, -7, 0, 0, 0])
    table = each_flight(flights, pumps, [(120, "sensor")])
    assert table.loc[119, "suspect_sensor"] == "c"
    assert table.loc[121:, "suspect_sensor"].eq("").all()


@pytest.mark.parametrize(
    ("named", "mended", "left"),
    [("Leak", ["leak"], "rub"), ("", ["leak", "rub"], ""), ("leak+rub", ["leak", "rub"], ""), ("", ["leak"], "rub")],
)
def test_a_repair_clears_what_it_names_and_what_it_leaves_is_found_again(pumps, named, mended, left):
    flights = pump(113, leak=(40, 1), rub=(90, 1))
    for fault in mended:
        moved(flights, 140, [-change for change in SIGNATURES[fault]])
    table = each_flight(flights, pumps, [(140, "repair", named)])
    assert table.loc[139, "faults"] in ("leak+rub", "rub+leak")
    assert table.loc[141 if named or not left else 146 :, "faults"].eq(left).mean() > 0.95
    assert table.loc[200, "faults"] == left


def test_the_effect_of_a_wash_is_learned_from_the_log():
    history, jump = pump_history(), [-1.5, -1.5, -1.5, 0, 1.5, 0]
    log = pd.DataFrame({"unit": range(30), "cycle": 120, "kind": "wash"})
    history.loc[(history["unit"] < 30) & (history["cycle"] > 120), SENSORS] += jump
    wear = learn(read_fleet(history, conditions="load", events=log)).indicators.health.wear
    assert wear.event_mean[WASH] @ wear.from_axes == pytest.approx(jump, abs=0.25)
