"""What the sensors of a healthy engine read in given operating conditions."""

from dataclasses import dataclass

import numpy as np

from refmodel import parallel
from refmodel.data.fleet import Fleet
from refmodel.data.indicators.gaps import group_means, known_mean
from refmodel.data.indicators.regimes import Regimes
from refmodel.data.indicators.robust import known_median, outlying
from refmodel.errors import InputError
from refmodel.models.storage.arrays import Array

_RIDGE = 0.1  # A tenth of a flight: it only settles terms that the conditions never tell apart.
_ROUNDS = 5  # Of dropping outliers. By then only borderline cells still change sides.


@dataclass(frozen=True)
class Residuals:
    values: np.ndarray  # Flights x sensors: reading less baseline, in units of noise. NaN without usable conditions.
    expected: np.ndarray  # Flights x sensors: the baseline, in the sensor's units.
    noise: np.ndarray  # Flights x sensors: one unit of noise, in the sensor's units.
    regime: np.ndarray  # Flights.
    conditions: np.ndarray  # Flights x conditions, none missing.
    inferred: np.ndarray  # Flights x conditions: missing or a sentinel, so taken from the other conditions.
    outside: np.ndarray  # Flights x conditions: far from anything seen in training.


@dataclass(frozen=True)
class Baseline:
    regimes: Regimes
    coefficients: Array  # Terms x sensors.
    noise: Array  # Regimes x sensors: scatter within one healthy engine. 0 for a constant sensor.
    # Sensors: whether wear, faults and noise are a share of the reading, as for a pressure that halves with altitude.
    proportional: Array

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
        readings = fleet.sensors[rows]
        centre = np.nan_to_num(known_median(readings[healthy]))
        values, resolution = readings - centre, _resolution(readings, regime, len(regimes.centres))
        alike = (np.diff(run) == 0) & (np.diff(fleet.labels[rows]) == 0)
        if alike.sum() < len(rows) / 2:
            samples = [(terms[healthy], values[healthy])]
        else:
            whole = healthy & ~np.isnan(values).all(axis=1)
            changes = np.diff(terms, axis=0)[alike], np.diff(values, axis=0)[alike]
            samples = [changes, (group_means(terms[whole], run[whole]), group_means(values[whole], run[whole]))]
        penalty = np.where(np.arange(terms.shape[1]) < len(regimes.centres), 1e-9, _RIDGE)
        coefficients = _robust_ridge(samples, penalty, resolution.max(axis=0))
        residuals = values - terms @ coefficients
        coefficients[: len(regimes.centres)] += centre + np.nan_to_num(known_median(residuals[healthy]))
        noise = [
            _noise(residuals[regime == number], healthy[regime == number], run[regime == number], step)
            for number, step in enumerate(resolution)
        ]
        # Rounding to a sensor's last digit is noise too.
        floored = np.where(resolution > 0, np.maximum(noise, resolution / np.sqrt(12)), 0)
        # A reading that comes anywhere near zero, such as a temperature in Celsius, has no meaningful share.
        expected = terms @ coefficients
        return Baseline(
            regimes,
            coefficients,
            floored,
            (expected > coefficients[regime] / 2).all(axis=0) & (expected > 0).all(axis=0),
        )

    def residuals(self, conditions: np.ndarray, sensors: np.ndarray) -> Residuals:
        sentinel = self.regimes.sentinels(conditions)
        conditions = np.where(sentinel, np.nan, conditions) if sentinel.any() else conditions
        regime = self.regimes.assign(conditions)
        outside, inferred = self.regimes.outside(conditions, regime), np.isnan(conditions)
        conditions = self.regimes.complete(conditions, regime)
        expected, noise = np.empty(sensors.shape), self.noise[regime]
        for block in parallel.blocks(len(sensors), 8192):
            expected[block] = self.regimes.terms(conditions[block], regime[block]) @ self.coefficients
        if self.proportional.any():
            typical = np.where(self.proportional, self.levels, 1)[regime]
            noise *= np.where(self.proportional, (expected / typical).clip(1 / 2, 2), 1)
        values = ((sensors - expected) / np.where(noise > 0, noise, np.inf)).clip(-1e6, 1e6)
        values[outside.any(axis=1) | (inferred.all(axis=1) & inferred.any(axis=1))] = np.nan
        return Residuals(values, expected, noise, regime, conditions, inferred, outside)

    @property
    def levels(self) -> np.ndarray:
        """Regimes x sensors: the reading at each regime's centre."""
        return self.coefficients[: len(self.noise)]

    @property
    def condition_variance(self) -> np.ndarray:
        """Conditions: of each, given the others, in units of its scatter."""
        return 1 / np.diag(self.regimes.precision)

    @property
    def condition_effects(self) -> np.ndarray:
        """Conditions x sensors: how the residuals move when the sensor of a condition reads too high."""
        varying, regimes = self.regimes.gain > 0, len(self.noise)
        effects = np.zeros((len(varying), self.noise.shape[1]))
        if regimes == 1:
            slopes = self.coefficients[regimes : regimes + varying.sum()]
            effects[varying] = -slopes / np.where(self.noise > 0, self.noise, np.inf)
        return effects


def _robust_ridge(samples: list[tuple[np.ndarray, np.ndarray]], penalty: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Fit, drop the cells that lie too far from the fit, and fit again.

    `samples` holds pairs of rows x terms and rows x sensors. Each has its own scatter, so each is screened apart.
    """
    design, targets = (np.vstack(part) for part in zip(*samples, strict=True))
    edges = np.cumsum([len(rows) for rows, _ in samples])[:-1]
    # Before there is a fit, the conditions still swing the readings, and only gross errors stand out.
    errors, dropped = targets, np.zeros(targets.shape, bool)
    least = np.maximum(step, np.quantile(np.abs(np.nan_to_num(targets[:: len(targets) // 10_000 + 1])), 0.9, axis=0))
    for attempt in range(_ROUNDS):
        again = np.vstack([outlying(part, step if attempt else least) for part in np.split(errors, edges)])
        if attempt and (again == dropped).all():
            break
        dropped = again
        coefficients = _ridge(design, np.where(dropped, np.nan, targets), penalty)
        errors = targets - design @ coefficients
    return coefficients


def _ridge(design: np.ndarray, targets: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """One regression per column of `targets`, each on the rows where it is known."""
    missing = np.isnan(targets)
    gram = design.T @ design + np.diag(penalty)
    moments = design.T @ np.where(missing, 0, targets)
    coefficients = np.linalg.solve(gram, moments)
    for column in np.flatnonzero(missing.any(axis=0)):
        few = missing[:, column].mean() < 0.1  # Taking a few rows out is quicker than summing the rest again.
        rows = design[missing[:, column] == few]
        own = gram - rows.T @ rows if few else rows.T @ rows + np.diag(penalty)
        coefficients[:, column] = np.linalg.lstsq(own, moments[:, column], rcond=1e-15)[0]
    return coefficients


def _noise(residuals: np.ndarray, healthy: np.ndarray, run: np.ndarray, step: np.ndarray) -> np.ndarray:
    errors = np.diff(residuals[healthy], axis=0)[np.diff(run[healthy]) == 0] / np.sqrt(2)
    if len(errors) < 10:
        rows = residuals[healthy] if healthy.sum() >= 10 else residuals
        errors = rows - known_median(rows)
    return np.sqrt(known_mean(np.where(outlying(errors, step), np.nan, errors) ** 2))


def _resolution(sensors: np.ndarray, regime: np.ndarray, regimes: int) -> np.ndarray:
    """Regimes x sensors: the smallest step between two readings. 0 marks a sensor that never changes."""
    smallest = np.zeros((regimes, sensors.shape[1]))
    for number in range(regimes):
        steps = np.diff(np.sort(sensors[regime == number], axis=0), axis=0)
        smallest[number] = np.min(steps, axis=0, where=steps > 0, initial=np.inf)
    return np.where(np.isfinite(smallest), smallest, 0)
