"""A fleet as prognostics sees it."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.baseline import Baseline
from refmodel.data.timeline import Memory, Timeline


@dataclass(frozen=True)
class History:
    lives: Timeline
    age: np.ndarray
    regime: np.ndarray
    residuals: np.ndarray  # Flights x sensors, in units of noise.
    probabilities: np.ndarray  # Flights x classes, from the diagnosis.
    rul: np.ndarray  # NaN where unknown.
    labels: np.ndarray

    @staticmethod
    def of(fleet: Fleet, baseline: Baseline, probabilities: np.ndarray, memory: Memory | None = None) -> "History":
        residuals = baseline.residuals(fleet.conditions, fleet.sensors)
        return History(
            fleet.lives(memory),
            fleet.age(memory),
            residuals.regime,
            residuals.values,
            probabilities,
            np.full(len(fleet), np.nan) if fleet.rul is None else fleet.rul,
            fleet.labels,
        )

    def take(self, kept: np.ndarray) -> "History":
        parts = (self.age, self.regime, self.residuals, self.probabilities, self.rul, self.labels)
        return History(Timeline(self.lives.run[kept]), *(part[kept] for part in parts))

    @property
    def seen(self) -> np.ndarray:
        """The flights that have any usable reading."""
        return ~np.isnan(self.residuals).all(axis=1)

    @property
    def life(self) -> np.ndarray:
        """Each run's age at failure; NaN if it is not known."""
        return np.fmax.reduceat(self.age + self.rul, self.lives.starts)

    def targets(self, horizon: float) -> tuple[np.ndarray, np.ndarray]:
        """Remaining life, and each flight's weight in training.

        A flight of an engine still in service counts only if the engine has since outlived the horizon.
        Dropping the others would make lives look short, so the rest are weighted by the inverse of the
        Kaplan-Meier probability of having been followed for that long.
        """
        followed = self.age[self.lives.ends][self.lives.run] - self.age
        remaining = self.life[self.lives.run] - self.age
        remaining = np.where(np.isnan(self.rul), remaining, self.rul)
        lost = np.isnan(remaining) & (followed < horizon)
        remaining = np.where(np.isnan(remaining), np.where(lost, followed, np.inf), remaining)
        time = np.minimum(remaining, horizon)
        order = np.lexsort((lost, time))
        still_followed = np.empty(len(time))
        still_followed[order] = np.cumprod(1 - lost[order] / np.arange(len(time), 0, -1))
        return remaining, np.where(lost, 0, 1 / still_followed.clip(0.1))
