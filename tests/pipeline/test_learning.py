from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import SMALL_ENSEMBLE, bearings, read_bearings

from refmodel import DataNote, ReferenceModel, diagnose, learn, read_fleet, simulate
from refmodel.pipeline.evaluation import life_scores


def test_a_reference_models_diagnosis_is_handed_over(history):
    model = learn(history, replace(SMALL_ENSEMBLE, handoff="reference"), ReferenceModel.turbofan())
    assert set(model.forecaster.describer.life_model.classes) >= {1, 2, 3}
    fleet = read_fleet(simulate(30, seed=31).flights)
    assert life_scores.score(life_scores.forecasts(model, fleet), False)["rmse_capped"] < 15
    assert diagnose(fleet, model, method="w")["rul"].notna().all()


@pytest.mark.parametrize("change", [{"rul": 0}, dict.fromkeys("abcd", "text")])
def test_without_sensor_histories_remaining_life_is_left_out(change):
    table = bearings(8, 0)
    table = table.assign(fault=np.where(table["rul"] < 30, "worn", "nominal"), **change)
    with pytest.warns(DataNote, match="Remaining life is not learned"):
        assert learn(read_bearings(table)).forecaster is None


def test_wear_from_the_first_day_gives_a_model_of_remaining_life():
    rng = np.random.default_rng(0)
    life = rng.integers(80, 120, 12)
    unit, cycle = np.repeat(np.arange(12), life), np.concatenate([np.arange(1, n + 1) for n in life])
    wear = cycle / life[unit] + rng.normal(0, 0.01, len(unit))
    table = pd.DataFrame({"unit": unit, "cycle": cycle, "wear": wear, "rul": life[unit] - cycle})
    model = learn(read_fleet(table[unit < 9], conditions="none"), SMALL_ENSEMBLE)
    scores = life_scores.score(life_scores.forecasts(model, read_fleet(table[unit >= 9], like=model.roles)), False)
    assert scores["rmse_capped"] < 4
