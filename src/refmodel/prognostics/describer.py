"""From an engine's flights to the row of features that the ensemble is given."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from refmodel.data.indicators.snapshot_baselines import AnyBaseline
from refmodel.models.forecast import Forecast
from refmodel.prognostics import linear
from refmodel.prognostics.factors import Factors
from refmodel.prognostics.features import Features, levels
from refmodel.prognostics.history import History, Reading
from refmodel.prognostics.limits import Limits, Risk
from refmodel.prognostics.posterior import LifeModel
from refmodel.prognostics.survival import Survival

FAULT_INFORMATION = ("none", "pc2", "curves", "diagnosis")


class Description(NamedTuple):
    """Each has a row per described flight."""

    features: np.ndarray  # The first is the curves' forecast.
    forecasts: np.ndarray  # Rows x (the curves, growth to a limit, age alone), in horizons.
    quantities: np.ndarray  # For the straight line.
    kind: np.ndarray  # Of record, each with intervals of its own: +1 if it began in mid-life, +2 with a fault.

    @property
    def faulty(self) -> np.ndarray:
        """1 with a fault, and else 0."""
        return self.kind // 2


@dataclass(frozen=True)
class Describer:
    """From flights to the ensemble's features. An ensemble of format 1 has no `limits` or `survival`."""

    horizon: float
    baseline: AnyBaseline | None  # Where the health tracker's residuals are not the ones to use.
    factors: Factors
    features: Features
    life_model: LifeModel
    information: str = "diagnosis"
    reading: Reading = field(default_factory=Reading)
    limits: Limits | None = None
    survival: Survival | None = None

    def describe(self, history: History, rows: np.ndarray) -> tuple[Description, Risk]:
        """`rows` must include the last of every life."""
        scores, age, diagnosed = self.factors.scores(history), history.age, self.information == "diagnosis"
        probabilities = history.probabilities[rows] * diagnosed
        sums = self.life_model.grid.sums(scores, history.seen, age, history.lives, rows)
        summary = self.life_model.summary(sums, age[rows], probabilities, self.horizon)
        rise = self.life_model.typical_rise(summary)
        parts = [summary, self.features.running(history, rows, self.horizon)]
        parts.append(levels(scores, rise, history, rows))
        if self.information != "none":
            parts.append(self.features.second_component(history, rows))
        if diagnosed:
            parts.append(probabilities)
        begun = history.lives.hold("begun", age, np.isnan(history.lives.previous("age", age)))[rows] / self.horizon
        parts.append(begun[:, None])
        forecasts, risk = np.tile(summary[:, :1], 3), Risk.none(len(rows))
        if self.survival:
            by_age = self.survival.failed_by(age[rows], self.horizon)
            forecasts[:, 1:] = Forecast.of(1, by_age).rul[:, None]
            if self.limits and diagnosed:
                risk = self.limits.risk(history, self.reading.limits, rows, self.horizon)
                # A fault that has no limit yet, or that has not begun, is left to age.
                otherwise = (1 - probabilities @ (self.limits.sizes > 0)).clip(0)[:, None] * (not self.reading.limits)
                by_growth = Forecast.of(1, 1 - (1 - risk.failed_by) * (1 - otherwise * by_age))
                forecasts[:, 1] = by_growth.rul
                growth = np.sum(probabilities * history.growth[rows], axis=1) * self.horizon
                known = history.wear[rows], history.since_onset[rows] / self.horizon, risk.used, growth
                parts.append(np.column_stack([*known, *by_growth.interval()]))
            parts.append(forecasts[:, 1:])
        kind = starts_in_mid_life(begun) + 2 * (history.faulty[rows] & diagnosed)
        quantities = linear.candidates(history, self.features.sensors, rows, self.horizon)
        # Rounding keeps the last digits of a sum from sending a flight down another branch.
        return Description(np.hstack(parts).round(5).astype(np.float32), forecasts.round(5), quantities, kind), risk


def starts_in_mid_life(begun: np.ndarray) -> np.ndarray:
    """From the age, in horizons, at which each record began."""
    return begun > 0.15
