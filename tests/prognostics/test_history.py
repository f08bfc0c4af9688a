import numpy as np
import pandas as pd
import pytest
from planted import SMALL_ENSEMBLE, bearings, life_scores_of, read_bearings

from refmodel import diagnose, learn, read_fleet
from refmodel.pipeline.evaluation import life_scores


@pytest.mark.parametrize("by", ["failed", "rul"])
def test_engines_in_service_are_not_taken_for_failed(by):
    table = bearings(90, 7).query("unit % 4 < 2 or cycle < 40 + unit % 30")
    failed = table["unit"] % 4 < 2
    marked = table.drop(columns="rul").assign(out=failed.map({True: "Yes", False: "no"}))
    fleet = (
        read_bearings(marked, failed="out")
        if by == "failed"
        else read_bearings(table.assign(rul=table["rul"].where(failed)))
    )
    forecasts = life_scores.forecasts(learn(fleet, SMALL_ENSEMBLE), read_bearings(bearings(40, 8)))
    assert abs((forecasts["rul"] - forecasts["true"].clip(upper=forecasts["horizon"])).mean()) < 2.5


def test_a_life_that_ends_at_a_repair_starts_again_part_worn():
    """Each visit comes at the same wear and restores less of it, so each life is shorter than the last."""
    rng, tables, log = np.random.default_rng(0), [], []
    for unit in range(6):
        pace = rng.uniform(0.8, 1.2) / 120
        lives = [np.arange(start, 1, pace) for start in (0, 0.2, 0.4, 0.5)]
        wear, left = np.concatenate(lives), np.concatenate([np.arange(len(life))[::-1] for life in lives])
        readings = np.outer(wear, [20, -10]) + rng.normal(size=(len(wear), 2))
        tables.append(
            pd.DataFrame(readings, columns=["a", "b"]).assign(unit=unit, cycle=range(1, len(wear) + 1), rul=left)
        )
        log += [(unit, cycle, "repair") for cycle in np.flatnonzero(left == 0)[:-1] + 1.5]
    table, events = pd.concat(tables, ignore_index=True), pd.DataFrame(log, columns=["unit", "cycle", "kind"])
    fleet = read_fleet(table, conditions="none", events=events)
    found = diagnose(
        fleet.take(fleet.engine >= 4), learn(fleet.take(fleet.engine < 4), SMALL_ENSEMBLE), each_flight=True
    )
    assert life_scores_of(found, table.query("unit >= 4")["rul"])[0] < 8
