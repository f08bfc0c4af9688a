"""The alert rule: an abnormal flight alerts once its score passes a threshold set by a budget of false alerts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from refmodel.errors import InputError, note
from refmodel.models.storage.arrays import Array

DEFAULT_BUDGET = 1.0  # Per 1,000 healthy flights.
_MOST_BUDGET = 100.0
# The rest of the budget is held back: false alerts come in runs on a few engines, so their measured rate is uncertain.
_SPENT_SHARE = 0.4


@dataclass(frozen=True)
class Alerts:
    flights: int  # The healthy flights of held-out engines,
    alarm: Array  # and their highest scores, in falling order.

    @staticmethod
    def fit(alarm: np.ndarray, in_deviations: bool, in_runs: bool = True) -> "Alerts":
        """The scores are in deviations, or else log-odds.

        Those that come `in_runs` get no lower threshold than Gaussian noise would: a few quiet engines prove little.
        """
        kept = int(len(alarm) * _MOST_BUDGET / 1000) + 1
        tail = np.sort(np.append(alarm, -np.inf))[::-1][:kept]
        if in_runs:
            deviations = -ndtri((np.arange(kept) + 1) / (len(alarm) + 2))
            tail = np.maximum(tail, deviations if in_deviations else deviations**2 / 2)
        return Alerts(len(alarm), tail.clip(-1e3, 1e12))

    @staticmethod
    def gaussian() -> "Alerts":
        """For scores in deviations, where no healthy flights have been scored."""
        return Alerts(0, np.zeros(0))

    def threshold(self, budget: float | None) -> float:
        if budget is not None and not 0 < budget <= _MOST_BUDGET:
            raise InputError(
                f"the alert budget must be above 0 and at most {_MOST_BUDGET:g} per 1,000; got {budget:g}."
            )
        if budget is not None and 0 < budget * self.flights < 1000:
            note(f"{self.flights:,} healthy flights cannot confirm a budget of {budget:g} per 1,000.")
        return float(self.score_at(np.array((budget or DEFAULT_BUDGET) / 1000 * _SPENT_SHARE)))

    def score_at(self, share: np.ndarray) -> np.ndarray:
        """The score that this share of healthy flights passes."""
        if not len(self.alarm):
            return -ndtri(share.clip(1e-300, 0.5))
        return self.alarm[(share.clip(0, 1) * self.flights).astype(int).clip(max=len(self.alarm) - 1)]
