"""Operating regimes, and the envelope of conditions that training has seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from refmodel.data.indicators.gaps import fill_in, second_moment
from refmodel.data.indicators.polynomial import quadratic_terms
from refmodel.data.indicators.robust import is_sentinel
from refmodel.models.storage.arrays import Array

_MOST_REGIMES = 30  # More clusters than this are a continuous range, coarsely recorded.
_GAP = 0.03  # An empty stretch this wide, as a share of a condition's range, parts two regimes.
_TIGHT = 0.05  # A regime's scatter, as a share of the fleet's.
_MARGIN = 0.5  # Of a regime's range, allowed beyond each end.


@dataclass(frozen=True)
class Regimes:
    """Conditions that come in tight clusters are regimes. Continuous conditions are a single one."""

    centres: Array  # Regimes x conditions.
    spread: Array  # Of each condition over the fleet.
    gain: Array  # 1 / the scatter within regimes; 0 for a condition that has none.
    low: Array  # Regimes x conditions: the envelope, beyond which the baseline is not trusted.
    high: Array
    precision: Array  # Conditions x conditions, within a regime and in units of its scatter.

    @staticmethod
    def fit(conditions: np.ndarray) -> "Regimes":
        known = conditions[~np.isnan(conditions).any(axis=1)]
        if not known.size:
            return Regimes(*(np.zeros(shape) for shape in ((1, 0), 0, 0, (1, 0), (1, 0), (0, 0))))
        known = _without_strays(known)
        regime = _clusters(known)
        known, regime = known[regime >= 0], regime[regime >= 0]
        groups = [known[regime == number] for number in range(regime.max() + 1)]
        centres = np.array([group.mean(axis=0) for group in groups])
        low, high = (np.array([np.quantile(g, q, axis=0) for g in groups]) for q in (0.001, 0.999))
        within, size = (known - centres[regime]).std(axis=0), np.abs(known).max(axis=0)
        margin = np.maximum(_MARGIN * (high - low), np.maximum(_TIGHT * np.ptp(centres, axis=0), 0.002 * size))
        gain = 1 / np.where(within > 1e-9 * size, within, np.inf)
        correlation = second_moment((known - centres[regime]) * gain) + np.diag(np.where(gain > 0, 1e-6, 1))
        spread = known.std(axis=0) + 1e-9 * size + 1e-300
        return Regimes(centres, spread, gain, low - margin, high + margin, np.linalg.inv(correlation))

    def assign(self, conditions: np.ndarray) -> np.ndarray:
        if len(self.centres) == 1:
            return np.zeros(len(conditions), int)
        offset = self.centres.mean(axis=0)
        points = np.nan_to_num((conditions - offset) / self.spread)
        centres = (self.centres - offset) / self.spread
        return (points @ centres.T - ~np.isnan(conditions) @ centres.T**2 / 2).argmax(axis=1)

    def sentinels(self, conditions: np.ndarray) -> np.ndarray:
        """Flights x conditions: a recorder's code for no reading, where no regime has such a value."""
        found = (conditions < self.low.min(axis=0)) | (conditions > self.high.max(axis=0))
        found[found] = is_sentinel(conditions[found])
        return found

    def complete(self, conditions: np.ndarray, regime: np.ndarray) -> np.ndarray:
        """The conditions, with each missing one set to what the regime and the others imply."""
        missing = np.isnan(conditions)
        if not missing.any():
            return conditions
        distance = np.nan_to_num(fill_in((conditions - self.centres[regime]) * self.gain, self.precision))
        return np.where(
            missing, self.centres[regime] + distance / np.where(self.gain > 0, self.gain, np.inf), conditions
        )

    def outside(self, conditions: np.ndarray, regime: np.ndarray) -> np.ndarray:
        """Flights x conditions: far from anything seen in training."""
        return (conditions < self.low[regime]) | (conditions > self.high[regime])

    def terms(self, conditions: np.ndarray, regime: np.ndarray) -> np.ndarray:
        """A level per regime, then a quadratic in the distance from its centre."""
        distance = ((conditions - self.centres[regime]) * self.gain)[:, self.gain > 0]
        return np.hstack([np.eye(len(self.centres))[regime], quadratic_terms(distance)])


def _without_strays(conditions: np.ndarray) -> np.ndarray:
    """Spikes and sentinels would stretch the envelope, and hide the gaps between regimes."""
    low, high = np.quantile(conditions, [0.02, 0.98], axis=0)
    reach = np.where(high > low, high - low, np.inf)
    stray = (conditions < low - reach) | (conditions > high + reach)
    return conditions if stray.any(axis=1).all() else conditions[~stray.any(axis=1)]


def _clusters(conditions: np.ndarray) -> np.ndarray:
    """Each flight's regime, found by cutting every condition at its gaps; -1 for a stray flight."""
    cell = np.zeros(len(conditions), np.int64)
    for values in conditions.T:
        ordered = np.sort(values)
        low, high = ordered[[len(values) // 1000, -1 - len(values) // 1000]]
        edges = ordered[1:][np.diff(ordered) > max(_GAP * (high - low), 1e-9 * abs(high))]
        cell = pd.factorize(cell * (len(edges) + 1) + np.searchsorted(edges, values, "right"), sort=True)[0]
    common = np.bincount(cell) >= max(5, len(cell) // 1000)
    regime = np.where(common, np.cumsum(common) - 1, -1)[cell]
    if 1 < common.sum() <= _MOST_REGIMES and (regime >= 0).mean() > 0.98:
        kept = pd.DataFrame(conditions[regime >= 0])
        within = (kept - kept.groupby(regime[regime >= 0]).transform("mean")).std()
        if (within <= _TIGHT * kept.std() + 1e-9 * kept.abs().max()).all():
            return regime
    return np.zeros(len(conditions), int)
