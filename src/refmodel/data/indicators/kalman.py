"""The Kalman filter of an engine's health, for many engines at once.

Along each axis a reading is level + drift + noise. The level is the healthy engine's, and moves at its rate of
wear. The drift is what faults add, and moves at their growth. Engines are the last dimension of every array.
"""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.constants import WEAR_FLIGHTS
from refmodel.data.indicators.wear import Wear

LEVEL, RATE, DRIFT, GROWTH = range(4)
STATES = 4


def advance(states: np.ndarray, elapsed: np.ndarray) -> None:
    """Apply the transition matrix along the first dimension, in place."""
    states[LEVEL] += elapsed * states[RATE]
    states[DRIFT] += elapsed * states[GROWTH]


def observe(states: np.ndarray) -> np.ndarray:
    """Apply the measurement matrix along the first dimension."""
    return states[LEVEL] + states[DRIFT]


@dataclass
class KalmanFilter:
    mean: np.ndarray  # STATES x axes x engines.
    covariance: np.ndarray  # STATES x STATES x axes x engines.

    @staticmethod
    def new_engine(wear: Wear) -> "KalmanFilter":
        """One engine of which only the fleet is known. It has no drift until a change is detected."""
        mean = np.zeros((STATES, len(wear.rate), 1))
        covariance = np.zeros((STATES, *mean.shape))
        mean[RATE, :, 0] = wear.rate
        covariance[LEVEL, LEVEL, :, 0], covariance[RATE, RATE, :, 0] = wear.level_variance, wear.rate_variance
        return KalmanFilter(mean, covariance)

    def predict(self, wear: Wear, elapsed: np.ndarray) -> None:
        """Move each engine on by so many flights."""
        for states in (self.mean, self.covariance, self.covariance.swapaxes(0, 1)):
            advance(states, elapsed)
        self.covariance[LEVEL, LEVEL] += wear.walk_variance[:, None] * elapsed
        self.covariance[RATE, RATE] += wear.rate_variance[:, None] * (elapsed / WEAR_FLIGHTS)

    def update(self, innovation: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take in axes x engines of reading less prediction. A `noise` variance of infinity means no reading.

        Returns the Kalman gain, and the precision of the innovation.
        """
        cross = observe(self.covariance)
        precision = 1 / (observe(cross) + noise)
        gain = cross * precision
        self.mean += gain * innovation
        self.covariance -= gain[:, None] * cross
        return gain, precision

    def forget_drift(self, engines: np.ndarray) -> None:
        self.mean[DRIFT:, :, engines] = 0
        self.covariance[DRIFT:, :, :, engines] = self.covariance[:, DRIFT:, :, engines] = 0
