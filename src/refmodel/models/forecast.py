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
        place = np.broadcast_to(np.interp(cycles / self.horizon, TIMES, np.arange(len(TIMES))), len(self.rul))
        rows, at = np.arange(len(place)), np.nan_to_num(place).astype(int).clip(max=len(TIMES) - 2)
        return self.failed_by[rows, at] + (place - at) * (self.failed_by[rows, at + 1] - self.failed_by[rows, at])
