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
    def fit(alarm: np.ndarray, in_deviations: bool) -> "Alerts":
        """Scores in deviations get no lower threshold than Gaussian noise would: a few quiet engines prove little."""
        kept = int(len(alarm) * _MOST_BUDGET / 1000) + 1
        tail = np.sort(np.append(alarm, -np.inf))[::-1][:kept]
        if in_deviations:
            tail = np.maximum(tail, -ndtri((np.arange(kept) + 1) / (len(alarm) + 2)))
        return Alerts(len(alarm), tail.clip(-1e3, 1e12))

    def threshold(self, budget: float | None) -> float:
        if budget is not None and not 0 < budget <= _MOST_BUDGET:
            raise InputError(
                f"the alert budget must be above 0 and at most {_MOST_BUDGET:g} per 1,000; got {budget:g}."
            )
        allowed = (budget or DEFAULT_BUDGET) * self.flights / 1000
        if budget is not None and allowed < 1:
            note(f"{self.flights:,} healthy flights cannot confirm a budget of {budget:g} per 1,000.")
        return float(self.alarm[int(allowed * _SPENT_SHARE)])
