"""What the sensors of a healthy engine read in given operating conditions."""

from dataclasses import dataclass

import numpy as np

from refmodel import parallel
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.gaps import group_means, known_mean
from refmodel.data.indicators.regimes import Regimes
from refmodel.errors import InputError
from refmodel.models.storage.arrays import Array

_RIDGE = 0.1  # A tenth of a flight: it only settles terms that the conditions never tell apart.


@dataclass(frozen=True)
class Residuals:
    values: np.ndarray  # Flights x sensors: reading less baseline, in units of noise. NaN without usable conditions.
    regime: np.ndarray  # Flights.
    outside: np.ndarray  # Flights x conditions: far from anything seen in training.


@dataclass(frozen=True)
class Baseline:
    regimes: Regimes
    coefficients: Array  # Terms x sensors.
    noise: Array  # Regimes x sensors: scatter within one healthy engine. 0 for a constant sensor.

    @staticmethod
    def fit(fleet: Fleet) -> "Baseline":
        """Fit to changes from one flight to the next, in which an engine's own wear and faults cancel."""
        complete = ~np.isnan(fleet.conditions).any(axis=1)
        if (empty := np.isnan(fleet.conditions).all(axis=0)).any():
            name = fleet.roles.conditions[empty.argmax()]
            raise InputError(f"the condition {name!r} is empty. Leave it out of --conditions.", fleet.source)
        if not (complete & fleet.healthy).any():
            raise InputError(
                "a baseline needs healthy flights whose conditions are all known, and a "
                "training set has none. Add healthy engines, or check --nominal and --conditions.",
                fleet.source,
            )
        regimes = Regimes.fit(fleet.conditions)
        regime = regimes.assign(fleet.conditions)
        rows = np.flatnonzero(complete & ~regimes.outside(fleet.conditions, regime).any(axis=1))
        regime = regime[rows]
        healthy = fleet.healthy[rows]
        run = fleet.spans().run[rows]
        terms = regimes.terms(fleet.conditions[rows], regime)
        centre = known_mean(fleet.sensors[rows][healthy])
        values = fleet.sensors[rows] - centre
        alike = (np.diff(run) == 0) & (np.diff(fleet.labels[rows]) == 0)
        penalty = np.where(np.arange(terms.shape[1]) < len(regimes.centres), 1e-9, _RIDGE)
        if alike.sum() < len(rows) / 2:
            coefficients = _ridge(terms[healthy], values[healthy], penalty)
        else:
            whole = healthy & ~np.isnan(values).all(axis=1)
            design = [np.diff(terms, axis=0)[alike], group_means(terms[whole], run[whole])]
            target = [np.diff(values, axis=0)[alike], group_means(values[whole], run[whole])]
            coefficients = _ridge(np.vstack(design), np.vstack(target), penalty)
        residuals = values - terms @ coefficients
        coefficients[: len(regimes.centres)] += centre + known_mean(residuals[healthy])
        floor = _noise_floor(fleet.sensors[rows], regime, len(regimes.centres))
        noise = [_noise(residuals[regime == r], healthy[regime == r], run[regime == r]) for r in range(len(floor))]
        return Baseline(regimes, coefficients, np.where(floor > 0, np.maximum(noise, floor), 0))

    def residuals(self, conditions: np.ndarray, sensors: np.ndarray) -> Residuals:
        values = np.empty(sensors.shape)
        regime = self.regimes.assign(conditions)
        outside = self.regimes.outside(conditions, regime)
        gain = 1 / np.where(self.noise > 0, self.noise, np.inf)
        for block in parallel.blocks(len(sensors), 8192):
            expected = self.regimes.terms(conditions[block], regime[block]) @ self.coefficients
            values[block] = ((sensors[block] - expected) * gain[regime[block]]).clip(-1e6, 1e6)
        values[(outside | np.isnan(conditions)).any(axis=1)] = np.nan
        return Residuals(values, regime, outside)

    @property
    def condition_effects(self) -> np.ndarray:
        """Conditions x sensors: how the residuals move when the sensor of a condition reads too high."""
        varying, regimes = self.regimes.gain > 0, len(self.noise)
        effects = np.zeros((len(varying), self.noise.shape[1]))
        if regimes == 1:
            slopes = self.coefficients[regimes : regimes + varying.sum()]
            effects[varying] = -slopes / np.where(self.noise > 0, self.noise, np.inf)
        return effects


def _ridge(design: np.ndarray, targets: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """One regression per column of `targets`, each on the rows where it is known."""
    missing = np.isnan(targets)
    gram = design.T @ design + np.diag(penalty)
    moments = design.T @ np.where(missing, 0, targets)
    coefficients = np.linalg.solve(gram, moments)
    for column in np.flatnonzero(missing.any(axis=0)):
        rows = design[~missing[:, column]]
        coefficients[:, column] = np.linalg.solve(rows.T @ rows + np.diag(penalty), moments[:, column])
    return coefficients


def _noise(residuals: np.ndarray, healthy: np.ndarray, run: np.ndarray) -> np.ndarray:
    steps = np.diff(residuals[healthy], axis=0)[np.diff(run[healthy]) == 0]
    if len(steps) >= 10:
        return np.sqrt(known_mean(steps**2) / 2)
    rows = residuals[healthy] if healthy.sum() >= 10 else residuals
    return np.sqrt(known_mean((rows - known_mean(rows)) ** 2))


def _noise_floor(sensors: np.ndarray, regime: np.ndarray, regimes: int) -> np.ndarray:
    """Rounding to a sensor's last digit is noise too. 0 marks a sensor that never changes within a regime."""
    floor = np.zeros((regimes, sensors.shape[1]))
    for number in range(regimes):
        steps = np.diff(np.sort(sensors[regime == number], axis=0), axis=0)
        floor[number] = np.min(steps, axis=0, where=steps > 0, initial=np.inf)
    return np.where(np.isfinite(floor), floor / np.sqrt(12), 0)
