"""From a fleet's readings to evidence: stuck sensors set aside, conditions and the engine's own level removed."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.baseline import Baseline
from refmodel.data.indicators.drift import Drift
from refmodel.data.timeline import Timeline
from refmodel.errors import InputError
from refmodel.models.roles import Roles
from refmodel.models.storage.arrays import Array

_CHANCE_RUN = 1e-9  # The probability below which a run of equal readings means a stuck sensor.


@dataclass(frozen=True)
class Evidence:
    """Flights x sensors, in units of noise where there is a baseline."""

    residuals: np.ndarray
    drift: np.ndarray  # The residuals themselves, where engines are not followed.
    stuck: np.ndarray  # Flights x sensors, then conditions.
    outside: np.ndarray  # Flights x conditions: far from anything seen in training.


@dataclass(frozen=True)
class Indicators:
    roles: Roles
    baseline: Baseline | None = None
    drift: Drift | None = None
    stuck_after: Array | None = None  # Equal readings in a row, per sensor.

    @staticmethod
    def fit(fleet: Fleet) -> "Indicators":
        roles = fleet.roles
        if roles.advice and roles.sensors:
            raise InputError(f"{roles.advice}", fleet.source)
        followed = fleet.tracked and roles.nominal is not None and len(fleet) >= 3 * len(fleet.units)
        if not roles.sensors or not (followed or roles.conditions):
            return Indicators(roles)
        baseline = Baseline.fit(fleet)
        if not followed:
            return Indicators(roles, baseline)
        spans = fleet.spans()
        residuals = baseline.residuals(fleet.conditions, fleet.sensors).values
        drift = Drift.fit(residuals, fleet.labels, len(fleet.classes), spans)
        return Indicators(roles, baseline, drift, _stuck_after(fleet, spans))

    def read(self, fleet: Fleet, spans: Timeline) -> Evidence:
        stuck = np.zeros(fleet.sensors.shape, bool)
        if self.baseline is None:
            return Evidence(fleet.sensors, fleet.sensors, stuck, np.zeros(fleet.conditions.shape, bool))
        corrected = self.baseline.residuals(fleet.conditions, fleet.sensors)
        residuals = corrected.values
        if self.drift is None or self.stuck_after is None:
            return Evidence(residuals, residuals, stuck, corrected.outside)
        stuck = _repeats(fleet, spans) >= self.stuck_after
        residuals[stuck[:, : residuals.shape[1]]] = np.nan
        residuals[stuck[:, residuals.shape[1] :].any(axis=1)] = np.nan
        return Evidence(residuals, self.drift.measure(residuals, spans), stuck, corrected.outside)

    def derived(self, evidence: Evidence) -> dict[str, np.ndarray]:
        """The indicators that a reference model's thresholds may name, in each sensor's own units."""
        if self.baseline is None:
            return {}
        noise = self.baseline.noise.mean(axis=0)
        kinds = {"residual": evidence.residuals} | ({"drift": evidence.drift} if self.drift else {})
        sensors = list(enumerate(self.roles.sensors))
        return {f"{name}_{kind}": kinds[kind][:, at] * noise[at] for kind in kinds for at, name in sensors}


def _repeats(fleet: Fleet, spans: Timeline) -> np.ndarray:
    """How many flights in a row each reading has been repeated."""
    readings = np.hstack([fleet.sensors, fleet.conditions])
    return spans.streak("repeats", readings == spans.previous("last readings", readings))


def _stuck_after(fleet: Fleet, spans: Timeline) -> np.ndarray:
    """A coarse sensor repeats itself by chance, so its limit is longer."""
    repeats = _repeats(fleet, spans)
    chance = (np.sum(repeats == 1, axis=0) + 1) / (np.sum(repeats == 0, axis=0) + 2)
    limit = np.maximum(np.log(_CHANCE_RUN) / np.log(chance), 2 * np.quantile(repeats[::7], 0.98, axis=0) + 3)
    return np.where(np.mean(repeats > 0, axis=0) < 0.5, np.ceil(limit), 1e18)
