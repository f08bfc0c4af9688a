"""Remaining life at some flights: one distribution each, from which every figure follows."""

from dataclasses import dataclass, replace

import numpy as np

COVERAGE = 0.9
TIMES = np.linspace(0, 1, 41) ** 2  # In horizons. They lie closest where forecasts are sharpest.
_ANY_LIFE = TIMES / 1.5  # What is believed of an engine that nothing seen resembles: any life up to 1.5 horizons.


@dataclass(frozen=True)
class Forecast:
    horizon: float
    rul: np.ndarray  # Flights: in cycles, of min(remaining life, horizon).
    failed_by: np.ndarray  # Flights x TIMES: the probability of having failed.
    unusual: np.ndarray  # Flights: the engine is beyond the model's experience.

    @staticmethod
    def of(horizon: float, failed_by: np.ndarray) -> "Forecast":
        """With the distribution's mean as the forecast."""
        mean = np.trapezoid(1 - failed_by, TIMES, axis=1)
        return Forecast(horizon, horizon * mean, failed_by, np.zeros(len(mean), bool))

    def widened(self, share: np.ndarray) -> "Forecast":
        """With each distribution mixed with knowing nothing, by its share. Those with any are marked."""
        failed_by = self.failed_by + share[:, None] * (_ANY_LIFE - self.failed_by)
        return replace(self, failed_by=failed_by, unusual=self.unusual | (share > 0))

    def doubted(self, share: np.ndarray) -> "Forecast":
        """Widened, and with the forecast itself moved as far."""
        vague = Forecast.of(self.horizon, _ANY_LIFE[None])
        return replace(self.widened(share), rul=self.rul + share * (vague.rul - self.rul))

    def at_most(self, other: "Forecast", rows: np.ndarray) -> "Forecast":
        """Where `rows` is true and the other forecast is the shorter, that one."""
        taken = rows & (other.rul < self.rul)
        failed_by = np.where(taken[:, None], other.failed_by, self.failed_by)
        return replace(self, rul=np.where(taken, other.rul, self.rul), failed_by=failed_by)

    @property
    def beyond(self) -> np.ndarray:
        """The probability of outliving the horizon."""
        return 1 - self.failed_by[:, -1]

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """An interval that reaches the horizon cannot be missed from above, so its lower end takes both tails."""
        tail = (1 - COVERAGE) / 2
        low, high = self.quantile(np.where(self.beyond > tail, 2 * tail, tail)), self.quantile(1 - tail)
        return np.minimum(low, self.rul), np.maximum(high, self.rul)

    def quantile(self, level: np.ndarray | float) -> np.ndarray:
        """Flights: in cycles, and the horizon where it lies beyond."""
        rows, above = np.arange(len(self.rul)), np.sum(self.failed_by < np.reshape(level, (-1, 1)), axis=1)
        at = above.clip(1, len(TIMES) - 1)
        low, high = self.failed_by[rows, at - 1], self.failed_by[rows, at]
        part = ((level - low) / np.maximum(high - low, 1e-12)).clip(0, 1)
        return self.horizon * np.where(above < len(TIMES), TIMES[at - 1] + part * np.diff(TIMES)[at - 1], 1)

    def fails_within(self, cycles: np.ndarray | float) -> np.ndarray:
        """Flights. A span past the horizon counts as the horizon."""
        ahead = np.broadcast_to(cycles / self.horizon, len(self.rul))
        return interpolated(ahead[:, None], TIMES, self.failed_by)[:, 0]


def interpolated(at: np.ndarray, grid: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` for each row of `at` and of `values`."""
    place = np.interp(at, grid, np.arange(len(grid)))
    below = np.nan_to_num(place).astype(int).clip(max=len(grid) - 2)
    low, high = (np.take_along_axis(values, own, axis=1) for own in (below, below + 1))
    return low + (place - below) * (high - low)
