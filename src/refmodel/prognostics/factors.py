"""A few health factors that sum up all sensors, with loadings per operating regime."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.gaps import fill_in, second_moment, whitener
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array
from refmodel.prognostics.history import History

_MOST_FACTORS = 5  # The posterior's cost grows with their number, and later ones are mostly noise.
_LEAST_SIGNAL = 0.1  # A factor's variance, against that of noise.
_NEIGHBOURS = 7  # Flights on each side that show a flight's health in fitting.


@dataclass(frozen=True)
class Factors:
    precision: Array  # Of the residuals, to fill in missing sensors.
    offsets: Array  # Regimes x sensors.
    projections: Array  # Regimes x sensors x factors. The factors have noise of unit variance.

    @staticmethod
    def fit(history: History, regimes: int) -> "Factors":
        history = history.take(history.seen)
        sensors, lives = history.residuals.shape[1], history.lives
        precision = np.linalg.inv(second_moment(history.residuals) + 1e-2 * np.eye(sensors))
        values, paired = fill_in(history.residuals, precision), ~lives.first[1:]
        whiten = whitener(np.diff(values, axis=0)[paired])
        shared = whiten @ (values[1:][paired].T @ values[:-1][paired]) @ whiten / max(paired.sum(), 1)
        signal, axes = np.linalg.eigh((shared + shared.T) / 2)  # Noise does not last from flight to flight.
        count = int(np.clip(np.sum(signal > _LEAST_SIGNAL), 1, _MOST_FACTORS))
        start = np.tile(whiten @ axes[:, : -count - 1 : -1], (regimes, 1, 1))
        factors = Factors(precision, np.zeros((regimes, sensors)), start)
        for _ in range(2 if regimes > 1 else 0):
            factors = factors._refined(values, history)
        scores = factors._project(values, history.regime)
        unit = whitener(np.diff(scores, axis=0)[paired])
        return Factors(precision, factors.offsets, factors.projections @ unit)

    def scores(self, history: History) -> np.ndarray:
        """Flights x factors."""
        return self._project(fill_in(history.residuals, self.precision), history.regime)

    def _project(self, values: np.ndarray, regime: np.ndarray) -> np.ndarray:
        scores = np.empty((len(values), self.projections.shape[2]))
        for number, (offset, projection) in enumerate(zip(self.offsets, self.projections, strict=True)):
            scores[regime == number] = (values[regime == number] - offset) @ projection
        return scores

    def _refined(self, values: np.ndarray, history: History) -> "Factors":
        """Regress each regime's sensors on the health that neighbouring flights show, and invert that."""
        health = _neighbours(self._project(values, history.regime), history.lives)
        design = np.column_stack([np.ones(len(health)), health])
        identity = np.eye(values.shape[1])
        offsets, projections = self.offsets.copy(), self.projections.copy()
        for number in np.flatnonzero(np.bincount(history.regime) > 20 * design.shape[1]):
            rows = history.regime == number
            fit = np.linalg.lstsq(design[rows], values[rows], rcond=None)[0]
            weighted = np.linalg.solve(second_moment(values[rows] - design[rows] @ fit) + 1e-3 * identity, fit[1:].T)
            offsets[number] = fit[0]
            projections[number] = weighted @ np.linalg.pinv(fit[1:] @ weighted)
        return Factors(self.precision, offsets, projections)


def _neighbours(scores: np.ndarray, lives: Timeline) -> np.ndarray:
    """Flights x factors: the mean of the flights on either side, without the flight itself."""
    rows = np.arange(len(scores))
    low = np.maximum(rows - _NEIGHBOURS, lives.starts[lives.run])
    high = np.minimum(rows + _NEIGHBOURS, lives.ends[lives.run])
    sums = np.cumsum(np.vstack([0 * scores[:1], scores]), axis=0)
    return (sums[high + 1] - sums[low] - scores) / np.maximum(high - low, 1)[:, None]
