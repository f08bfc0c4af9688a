"""From an engine's flights to the row of features that the ensemble is given."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.baseline import Baseline
from refmodel.prognostics.factors import Factors
from refmodel.prognostics.features import Features, levels
from refmodel.prognostics.history import History
from refmodel.prognostics.posterior import LifeModel

FAULT_INFORMATION = ("none", "pc2", "diagnosis")


@dataclass(frozen=True)
class Describer:
    """From flights to the ensemble's features."""

    horizon: float
    baseline: Baseline
    factors: Factors
    features: Features
    life_model: LifeModel
    information: str = "diagnosis"

    def describe(self, history: History, rows: np.ndarray) -> np.ndarray:
        """Rows x features. `rows` must include the last of every life."""
        scores, age = self.factors.scores(history), history.age
        sums = self.life_model.grid.sums(scores, history.seen, age, history.lives, rows)
        summary = self.life_model.summary(sums, age[rows], history.probabilities[rows], self.horizon)
        rise = self.life_model.typical_rise(summary)
        parts = [summary, self.features.running(history, rows, self.horizon)]
        parts.append(levels(scores, rise, history, rows))
        if self.information != "none":
            parts.append(self.features.second_component(history, rows))
        if self.information == "diagnosis":
            parts.append(history.probabilities[rows])
        begun = history.lives.hold("begun", age, np.isnan(history.lives.previous("age", age)))
        parts.append(begun[rows, None] / self.horizon)  # Last, where `starts_in_mid_life` looks.
        # Rounding keeps the last digits of a sum from sending a flight down another branch.
        return np.hstack(parts).round(5).astype(np.float32)


def starts_in_mid_life(features: np.ndarray) -> np.ndarray:
    """Whether each record began more than 15% of a horizon after the engine was new."""
    return features[:, -1] > 0.15
