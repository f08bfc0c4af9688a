"""Remaining life from an expert's limits, where there are too few failures to train an ensemble."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.indicators import Evidence
from refmodel.data.timeline import Memory
from refmodel.models.forecast import TIMES, Forecast
from refmodel.models.reference import NOMINAL, ReferenceSpec
from refmodel.prognostics.forecaster import DOUBT
from refmodel.prognostics.history import History, Reading
from refmodel.prognostics.limits import Limits
from refmodel.prognostics.survival import Survival

_HORIZON_FLIGHTS = 100  # By default.


@dataclass(frozen=True)
class LimitForecaster:
    horizon: float
    reading: Reading
    limits: Limits
    survival: Survival  # Of an engine without a fault, by the rates of the modes that have limits.
    growing: float  # The cycles that a fault typically takes to reach its limit.

    @staticmethod
    def fit(
        spec: ReferenceSpec, evidence: Evidence, probabilities: np.ndarray | None, horizon: float | None
    ) -> "LimitForecaster":
        """With the diagnosis's `probabilities`, any failures among these flights refine the limits."""
        fleet, classes = evidence.flights, (NOMINAL, *spec.failure_modes)
        reading = Reading(classes, tuple(spec.limits))
        limits = Limits.stated(classes, spec.size_limits)
        if probabilities is not None:
            history = History.of(evidence, probabilities, reading, None)
            limits = Limits.fit(history, np.ones(len(history.lives.starts), bool), classes, spec.size_limits)
        flight = fleet.cycles_per_flight()
        rate = sum(spec.failure_modes[name].onset_rate for name in spec.size_limits) / flight
        survival = Survival(1 / max(rate, 1e-15), shape=1.0, failures=1.0)
        growing = flight * float(np.exp(limits.prior.log_duration))
        return LimitForecaster(horizon or _HORIZON_FLIGHTS * flight, reading, limits, survival, growing)

    def history(self, evidence: Evidence, probabilities: np.ndarray, memory: Memory | None = None) -> History:
        return History.of(evidence, probabilities, self.reading, None, memory)

    def forecast(self, history: History, rows: np.ndarray, unknown: np.ndarray) -> Forecast:
        """`unknown` marks the rows whose fault is none that the model knows. An indicator's limit covers those too."""
        risk = self.limits.risk(history, self.reading.limits, rows, self.horizon)
        # A fault that begins later must still grow, which takes anything up to twice the typical time.
        ahead, span = self.horizon * TIMES, 2 * self.growing
        exposed = np.where(ahead < span, ahead**2 / (2 * span), ahead - self.growing)
        spared = np.exp(-self.survival.hazard(exposed))
        forecast = Forecast.of(self.horizon, 1 - (1 - risk.failed_by) * spared)
        without_limit = (history.probabilities[rows, 1:][:, self.limits.sizes[1:] == 0] > 0.5).any(axis=1)
        doubted = forecast.doubted(DOUBT * (without_limit | (unknown & (not self.reading.limits))))
        return doubted.at_most(forecast, np.ones(len(rows), bool))
