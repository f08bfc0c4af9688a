from dataclasses import replace

import numpy as np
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
