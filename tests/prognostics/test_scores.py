import numpy as np
import pytest

from refmodel.prognostics import scores


def test_the_s_score_costs_more_when_late():
    assert scores.s_score(np.array([87.0]), np.array([100.0])) == pytest.approx(np.e - 1)
    assert scores.s_score(np.array([110.0, 120.0]), np.array([100.0, 100.0])) == pytest.approx(np.e + np.e**2 - 2)


def test_prognostic_metrics_on_a_planted_path():
    true = np.arange(100.0, -1, -1)
    predicted, engine = np.where(true > 40, true - 30, true), np.zeros(101)
    assert scores.prognostic_horizon(predicted, true, engine, 100) == 40
    assert (scores.alpha_lambda(predicted, true, engine, 100), scores.alpha_lambda(predicted, true, engine, 70)) == (
        0,
        1,
    )
