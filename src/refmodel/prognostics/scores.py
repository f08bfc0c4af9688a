"""Scores of remaining-life forecasts, in cycles."""

import numpy as np
import pandas as pd

from refmodel.prognostics.ensemble import EARLY, LATE

ALPHA = 0.2  # The band of alpha-lambda accuracy, as a share of the true remaining life.


def rmse(predicted: np.ndarray, true: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - true) ** 2)))


def s_score(predicted: np.ndarray, true: np.ndarray) -> float:
    """NASA's score, summed over forecasts. A late forecast costs more than an early one."""
    error = predicted - true
    return float(np.expm1(np.minimum(np.where(error < 0, -error / EARLY, error / LATE), 600)).sum())


def alpha_lambda(predicted: np.ndarray, true: np.ndarray, engine: np.ndarray, horizon: float) -> float:
    """The share of engines within 20% of the truth halfway from the horizon, or their first flight, to failure."""
    rows = pd.DataFrame({"true": true, "good": np.abs(predicted - true) <= ALPHA * true, "engine": engine})
    halfway = rows.groupby("engine")["true"].transform("max").clip(upper=horizon) / 2
    reached = rows[rows["true"] <= halfway].groupby("engine")["good"].first()
    return float(reached.mean()) if len(reached) else np.nan


def prognostic_horizon(predicted: np.ndarray, true: np.ndarray, engine: np.ndarray, horizon: float) -> float:
    """The median remaining life from which every later forecast stays within a tenth of the horizon of the truth."""
    rows = pd.DataFrame({"true": true, "bad": np.abs(predicted - true) > horizon / 10, "engine": engine})[::-1]
    settled = rows["true"].where(~rows.groupby("engine")["bad"].cummax(), 0).groupby(rows["engine"]).max()
    followed = rows.groupby("engine")["true"].min() <= horizon / 4
    return float(settled[followed].median()) if followed.any() else np.nan
