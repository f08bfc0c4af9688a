"""Simulated recordings: many samples per flight, around each flight's cruise values."""

import numpy as np
import pandas as pd

from refmodel.data.simulation import turbofan
from refmodel.data.simulation.simulator import COLUMNS

_CLIMB = np.array([0.0, 0.15, 0.4, 0.62, 0.8, 0.93])  # Shares of the cruise altitude.
_CRUISE_SAMPLES = 12


def recordings(flights: pd.DataFrame, seed: int = 0, without_cruise: float = 0.0) -> pd.DataFrame:
    """Climb, cruise and descent. The cruise samples average to the flight's row.

    Climb and descent are a rough sketch, there to be told from cruise. A share `without_cruise` of the
    flights turns back before reaching it.
    """
    rng = np.random.default_rng(seed)
    height = np.concatenate([_CLIMB, np.ones(_CRUISE_SAMPLES), _CLIMB[::-1]])
    phase = np.repeat(["climb", "cruise", "descent"], [len(_CLIMB), _CRUISE_SAMPLES, len(_CLIMB)])
    constants = turbofan.constants()
    scatter = dict(zip(constants["outputs"], constants["noise"], strict=True)) | {"alt": 15, "Mach": 0.001}
    per_height = {"alt": -1.0, "Mach": -0.7, "P2": 1.8, "Wf": 1.5, "T2": 0.2}  # Change from cruise to ground.
    table = flights.iloc[np.repeat(np.arange(len(flights)), len(height))].reset_index(drop=True)
    for name in COLUMNS:
        jitter = rng.normal(0, scatter.get(name, 0.05), (len(flights), len(height)))
        jitter -= jitter[:, phase == "cruise"].mean(axis=1, keepdims=True)
        profile = 1 + per_height.get(name, 0.06) * (1 - height)
        table[name] = (flights[name].to_numpy()[:, None] * profile + jitter).round(5).ravel()
    table.insert(2, "time", np.tile(np.arange(len(height)) * 300, len(flights)))
    table.insert(3, "phase", np.tile(phase, len(flights)))
    turned_back = np.repeat(rng.random(len(flights)) < without_cruise, len(height))
    return table[~(turned_back & (table["phase"] == "cruise"))].reset_index(drop=True)
