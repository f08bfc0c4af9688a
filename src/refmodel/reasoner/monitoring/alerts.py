"""Alert thresholds that keep to a budget of false alerts."""

from dataclasses import dataclass

import numpy as np

from refmodel.errors import InputError, note
from refmodel.models.storage.arrays import Array

DEFAULT_BUDGET = 1.0  # Per 1,000 healthy flights.
_MOST_BUDGET = 100.0
# Half of the budget is held back: false alerts come in runs on a few engines, so their measured rate is uncertain.
_FAULT_SHARE, _MISFIT_SHARE = 0.4, 0.1


@dataclass(frozen=True)
class Alerts:
    """The highest scores among healthy flights of held-out engines."""

    flights: int
    alarm: Array
    misfit: Array

    @staticmethod
    def fit(alarm: np.ndarray, misfit: np.ndarray) -> "Alerts":
        kept = int(len(alarm) * _MOST_BUDGET / 1000) + 1
        tails = (np.sort(np.append(scores, floor))[::-1][:kept] for scores, floor in ((alarm, -np.inf), (misfit, 0)))
        return Alerts(len(alarm), *(tail.clip(-1e3, 1e12) for tail in tails))

    def raised(self, faulty: np.ndarray, alarm: np.ndarray, misfit: np.ndarray, budget: float | None) -> np.ndarray:
        """A flight alerts only if it is also diagnosed as faulty or as fitting nothing."""
        if budget is not None and not 0 < budget <= _MOST_BUDGET:
            raise InputError(
                f"the alert budget must be above 0 and at most {_MOST_BUDGET:g} per 1,000; got {budget:g}."
            )
        allowed = (budget or DEFAULT_BUDGET) * self.flights / 1000
        if budget is not None and allowed < 1:
            note(f"{self.flights:,} healthy flights cannot confirm a budget of {budget:g} per 1,000.")
        alarm_limit = self.alarm[int(allowed * _FAULT_SHARE)]
        misfit_limit = self.misfit[int(allowed * _MISFIT_SHARE)]
        return (faulty & (alarm > alarm_limit)) | (misfit > max(misfit_limit, 1))
