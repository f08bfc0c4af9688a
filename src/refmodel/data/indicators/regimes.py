"""Operating regimes, and the envelope of conditions that training has seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from refmodel.data.indicators.polynomial import quadratic_terms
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

    @staticmethod
    def fit(conditions: np.ndarray) -> "Regimes":
        known = conditions[~np.isnan(conditions).any(axis=1)]
        if not known.size:
            return Regimes(*(np.zeros(shape) for shape in ((1, 0), 0, 0, (1, 0), (1, 0))))
        regime = _clusters(known)
        known, regime = known[regime >= 0], regime[regime >= 0]
        groups = [known[regime == number] for number in range(regime.max() + 1)]
        centres = np.array([group.mean(axis=0) for group in groups])
        low, high = (np.array([np.quantile(g, q, axis=0) for g in groups]) for q in (0.001, 0.999))
        within, size = (known - centres[regime]).std(axis=0), np.abs(known).max(axis=0)
        margin = np.maximum(_MARGIN * (high - low), np.maximum(_TIGHT * np.ptp(centres, axis=0), 0.002 * size))
        gain = 1 / np.where(within > 1e-9 * size, within, np.inf)
        return Regimes(centres, known.std(axis=0) + 1e-9 * size + 1e-300, gain, low - margin, high + margin)

    def assign(self, conditions: np.ndarray) -> np.ndarray:
        if len(self.centres) == 1:
            return np.zeros(len(conditions), int)
        offset = self.centres.mean(axis=0)
        points = np.nan_to_num((conditions - offset) / self.spread)
        centres = (self.centres - offset) / self.spread
        return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)

    def outside(self, conditions: np.ndarray, regime: np.ndarray) -> np.ndarray:
        """Flights x conditions: far from anything seen in training."""
        return (conditions < self.low[regime]) | (conditions > self.high[regime])

    def terms(self, conditions: np.ndarray, regime: np.ndarray) -> np.ndarray:
        """A level per regime, then a quadratic in the distance from its centre."""
        distance = ((conditions - self.centres[regime]) * self.gain)[:, self.gain > 0]
        return np.hstack([np.eye(len(self.centres))[regime], quadratic_terms(distance)])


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
