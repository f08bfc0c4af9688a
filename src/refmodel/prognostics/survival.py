"""Remaining life from age alone."""

from dataclasses import dataclass

import numpy as np

from refmodel.models.forecast import TIMES
from refmodel.prognostics.history import History

_SHAPES = np.geomspace(0.7, 30, 60)


@dataclass(frozen=True)
class Survival:
    """A Weibull distribution of lives. At a shape of 1, age makes no difference."""

    scale: float
    shape: float
    failures: float  # How many it rests on.

    @staticmethod
    def fit(history: History, among: np.ndarray) -> "Survival":
        """By maximum likelihood from some lives, of which records may begin late, and end before any failure."""
        lives, life = history.lives, history.life[among]
        unit, failed = history.age.max(), ~np.isnan(life)
        first = (history.age[lives.starts][among] - 1).clip(0) / unit
        last = np.where(failed, life, history.age[lives.ends][among]).clip(1e-9) / unit
        exposure = np.sum(last ** _SHAPES[:, None] - first ** _SHAPES[:, None], axis=1).clip(1e-300)
        count = max(int(failed.sum()), 1)
        # The last term is a prior that keeps a few lives of like length from looking certain.
        merit = count * np.log(_SHAPES / exposure) + _SHAPES * np.log(last[failed]).sum() - np.log(_SHAPES) ** 2
        shape = _SHAPES[best := merit.argmax()]
        return Survival(float(unit * (exposure[best] / count) ** (1 / shape)), float(shape), count)

    def hazard(self, age: np.ndarray) -> np.ndarray:
        """Summed from new up to each age."""
        return (np.maximum(age, 0) / self.scale) ** self.shape

    def age_at(self, hazard: np.ndarray) -> np.ndarray:
        return self.scale * hazard ** (1 / self.shape)

    def failed_by(self, age: np.ndarray, horizon: float) -> np.ndarray:
        """Flights x TIMES."""
        return -np.expm1(self.hazard(age)[:, None] - self.hazard(age[:, None] + horizon * TIMES))
