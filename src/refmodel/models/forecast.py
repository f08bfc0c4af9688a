"""Remaining life at some flights, in cycles."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Forecast:
    horizon: float
    rul: np.ndarray  # Of min(remaining life, horizon), as are the ends of its 90% interval.
    low: np.ndarray
    high: np.ndarray
    beyond: np.ndarray  # P(outliving the horizon).
    mid_life: np.ndarray  # The record began in mid-life, which has intervals of its own.
