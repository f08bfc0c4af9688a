import numpy as np
import pandas as pd

from refmodel.data.simulation import turbofan


def test_the_simulator_follows_the_engine_that_it_was_fitted_to(shared):
    points = pd.read_csv(shared / "engine/cycle_points.csv")
    outputs = turbofan.readings(points.iloc[:, :4].to_numpy(), points.iloc[:, 4:14].to_numpy())
    assert np.median(np.abs(outputs / points[turbofan.constants()["outputs"]].to_numpy() - 1)) < 0.003
