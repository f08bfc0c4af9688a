import numpy as np
import pytest
from planted import SMALL_ENSEMBLE, bearings, read_bearings

from refmodel import diagnose, learn
from refmodel.pipeline.evaluation import life_scores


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
