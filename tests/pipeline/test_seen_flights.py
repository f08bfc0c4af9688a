from pathlib import Path

import pandas as pd
import pytest
from planted import pump

from refmodel import DataNote, FleetState, InputError, read_fleet

FLIGHTS = pump(500, 120, leak=(70, 1))


def after(model, *days):
    state = FleetState()
    return [state.update(read_fleet(day, like=model.roles), model) for day in days][-1]


def test_flights_sent_again_are_harmless_and_counted(pumps):
    with pytest.warns(DataNote, match="skipped: 80[.]"):
        pd.testing.assert_frame_equal(
            after(pumps, FLIGHTS[:80], FLIGHTS.round(4).iloc[:, ::-1]), after(pumps, FLIGHTS), atol=1e-2
        )
    with pytest.warns(DataNote, match="too late for the state, and are left out: 1[.]"):
        after(pumps, FLIGHTS[:80].drop(index=77), FLIGHTS[77:78])


@pytest.mark.parametrize("next_day", [FLIGHTS[40:], FLIGHTS[40:41]])
def test_a_mistyped_cycle_hides_no_flights(pumps, next_day):
    with pytest.raises(InputError, match="engine 500, cycle 41 is new, yet the state is already at 400"):
        after(pumps, FLIGHTS[:40].replace({"cycle": {40: 400}}), next_day)


@pytest.mark.parametrize(("first", "flights"), [(1, 120), (1, 1), (5001, 3)])
def test_cycles_that_begin_again_are_refused(pumps, first, flights):
    with pytest.raises(InputError, match="engine 500, cycle 1 "):
        after(pumps, FLIGHTS.assign(cycle=FLIGHTS["cycle"] + first - 1), pump(500, seed=1)[:flights])


def test_the_second_of_two_runs_at_once_is_refused(pumps, tmp_path):
    one, other = FleetState.load(tmp_path / "s"), FleetState.load(tmp_path / "s")
    for state, unit in ((one, 1), (other, 2)):
        state.update(read_fleet(pump(unit, 10), like=pumps.roles), pumps)
    one.save(tmp_path / "s")
    one.save(tmp_path / "s")
    with pytest.raises(InputError, match="another run"):
        other.save(tmp_path / "s")


def test_a_day_without_flights_gives_yesterdays_list(pumps, reasoner):
    pumps.save("m")
    FLIGHTS.to_csv("monday.csv", index=False)
    FLIGHTS[:0].to_csv("tuesday.csv", index=False)
    assert "is an input" in reasoner("diagnose monday.csv --model m --state z.csv -o ./z.csv", 2).stderr
    assert not Path("z.csv").exists()
    monday, tuesday = (
        reasoner(f"diagnose {day}.csv --model m --state s --format csv") for day in ("monday", "tuesday")
    )
    assert tuesday.stdout == monday.stdout
