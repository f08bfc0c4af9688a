"""How the truth scatters around a forecast, measured on engines that the forecast never saw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refmodel.models.forecast import TIMES
from refmodel.models.storage.arrays import Array

_FORECASTS = np.linspace(0, 1, 201)
_LEVELS = np.arange(1, 200) / 200
_WINDOW, _LEAST_ROWS = 0.04, 150  # The held-out forecasts nearest to each point.


@dataclass(frozen=True)
class Calibration:
    """Everything is in horizons."""

    points: Array  # The forecasts at which the error was measured.
    errors: Array  # Points x levels: quantiles of the capped truth less the forecast.
    beyond: Array  # Points: the share of engines that outlived the horizon.

    @staticmethod
    def fit(predicted: np.ndarray, remaining: np.ndarray, weight: np.ndarray) -> "Calibration":
        spread = np.linspace(0, 1, 21)
        points = np.unique(np.concatenate([spread, np.quantile(predicted, spread)]).round(4))
        size = min(max(int(_WINDOW * len(predicted)), _LEAST_ROWS), len(predicted) // 3 + 1)
        errors, beyond = [], []
        for point in points:
            distance = np.abs(predicted - point)
            near = distance <= np.partition(distance, size - 1)[size - 1]
            error = np.minimum(remaining[near], 1) - predicted[near]
            errors.append(np.quantile(error, _LEVELS, weights=weight[near], method="inverted_cdf"))
            beyond.append(np.average(remaining[near] > 1, weights=weight[near]))
        return Calibration(points, np.array(errors), np.maximum.accumulate(beyond))

    @cached_property
    def _table(self) -> np.ndarray:
        """_FORECASTS x TIMES: the probability of having failed."""
        quantiles = _FORECASTS[:, None] + np.array([np.interp(_FORECASTS, self.points, own) for own in self.errors.T]).T
        failed_by = np.mean(quantiles[:, None] <= TIMES[:, None], axis=2)
        ceiling = 1 - np.interp(_FORECASTS, self.points, self.beyond)
        failed_by[:, -1] = 1
        return np.minimum(failed_by, ceiling[:, None])

    def failed_by(self, predicted: np.ndarray) -> np.ndarray:
        """Flights x TIMES."""
        place = predicted.clip(0, 1) * (len(_FORECASTS) - 1)
        at = place.astype(int).clip(max=len(_FORECASTS) - 2)
        return self._table[at] + (place - at)[:, None] * (self._table[at + 1] - self._table[at])
