"""What the maintenance log does to an engine's state."""

import pandas as pd
import pytest
from planted import each_flight, moved, pump, pump_history

from refmodel import learn, read_fleet
from refmodel.data.fleet import WASH

SENSORS = list("abcdef")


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


def test_the_effect_of_a_wash_is_learned_from_the_log():
    history, jump = pump_history(), [-1.5, -1.5, -1.5, 0, 1.5, 0]
    log = pd.DataFrame({"unit": range(30), "cycle": 120, "kind": "wash"})
    history.loc[(history["unit"] < 30) & (history["cycle"] > 120), SENSORS] += jump
    wear = learn(read_fleet(history, conditions="load", events=log)).indicators.health.wear
    assert wear.event_mean[WASH] @ wear.from_axes == pytest.approx(jump, abs=0.25)
