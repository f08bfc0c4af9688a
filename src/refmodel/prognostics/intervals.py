"""How the truth scatters around a forecast, measured on engines that the forecast never saw."""

from dataclasses import dataclass

import numpy as np

from refmodel.models.storage.arrays import Array

COVERAGE = 0.9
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

    def outlives(self, predicted: np.ndarray) -> np.ndarray:
        return np.interp(predicted, self.points, self.beyond)

    def interval(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An interval that reaches the horizon cannot be missed from above, so its lower end takes both tails."""
        tail = (1 - COVERAGE) / 2
        high = np.where(self.outlives(predicted) >= tail, 1, self._quantile(predicted, 1 - tail))
        low = np.where(high >= 1, self._quantile(predicted, 2 * tail), self._quantile(predicted, tail))
        return low.clip(0, predicted), high.clip(predicted, 1)

    def fails_within(self, predicted: np.ndarray, span: float) -> np.ndarray:
        ceiling, grid = 1 - self.outlives(predicted), np.linspace(0, 1, 201)
        if span >= 1:
            return ceiling
        chance = np.mean([self._quantile(grid, level) <= span for level in _LEVELS], axis=0)
        return np.minimum(np.interp(predicted, grid, chance), ceiling)

    def _quantile(self, predicted: np.ndarray, level: float) -> np.ndarray:
        return predicted + np.interp(predicted, self.points, self.errors[:, np.abs(_LEVELS - level).argmin()])
