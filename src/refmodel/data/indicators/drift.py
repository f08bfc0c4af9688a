"""Condition indicators: how far each sensor has drifted from where this engine would read if healthy.

An engine's first flights give its own level, but hide a fault that was already there. So the early level is
split, by a Gaussian mixture, into the part that healthy engines differ by and the part that looks like a fault.
"""

from dataclasses import dataclass, replace

import numpy as np

from refmodel import parallel
from refmodel.data.indicators.gaps import group_means, known_mean, second_moment, whitener
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array

OWN_FLIGHTS = 10
_LEAST_FAULTY_AT_START = 0.02
# Log-odds in favour of health. A level wrongly taken for a fault stays wrong on every later flight.
_CAUTION = 1.5


@dataclass(frozen=True)
class Drift:
    """Works in axes in which noise has unit variance and healthy engines' levels are uncorrelated."""

    to_axes: Array
    from_axes: Array
    level_variance: Array  # Between healthy engines, per axis.
    signatures: Array  # Classes x axes: a fault's mean effect.
    size_variance: Array  # Of a fault's size, as a multiple of its signature.
    at_start: Array  # The share of engines that start in each class.
    precision: Array  # Of the drift, to fill in missing sensors.
    denoiser: Array

    @staticmethod
    def fit(residuals: np.ndarray, labels: np.ndarray, classes: int, spans: Timeline) -> "Drift":
        known = ~np.isnan(residuals).all(axis=1)
        values, labels_known, run = residuals[known], labels[known], spans.run[known]
        healthy, identity = labels_known == 0, np.eye(residuals.shape[1])
        whiten = whitener(np.diff(values[healthy], axis=0)[np.diff(run[healthy]) == 0])
        early = healthy & (spans.position[known] < OWN_FLIGHTS)
        levels = whiten @ second_moment(group_means(values[early], run[early])) @ whiten
        variance, rotation = np.linalg.eigh(levels - identity / OWN_FLIGHTS)
        to_axes = whiten @ rotation
        own = np.zeros((len(spans.starts), len(identity)))
        own[np.unique(run[healthy])] = np.nan_to_num(group_means(values[healthy], run[healthy]))
        effects = values - own[run]
        signatures, sizes = np.zeros((classes, len(identity))), np.zeros(classes)
        for label in np.unique(labels_known[labels_known > 0]):
            mean = known_mean(effects[labels_known == label])
            shifts = np.where(np.isnan(effects[labels_known == label]), mean, effects[labels_known == label]) @ to_axes
            signatures[label] = mean @ to_axes
            sizes[label] = np.var(shifts @ signatures[label] / max(signatures[label] @ signatures[label], 1e-9))
        drift = Drift(
            to_axes,
            np.linalg.inv(to_axes),
            1.3 * variance.clip(0) + 0.1,
            signatures,
            sizes,
            share_at_start(labels, classes, spans),
            identity,
            identity,
        )
        moment = second_moment(drift.measure(residuals, spans))
        power, axes = np.linalg.eigh(to_axes.T @ moment @ to_axes)
        wiener = axes * (1 - 1 / power.clip(1)) @ axes.T
        precision = to_axes @ (axes / power.clip(0.5)) @ axes.T @ to_axes.T
        return replace(drift, precision=precision, denoiser=to_axes @ wiener @ drift.from_axes)

    def measure(self, residuals: np.ndarray, spans: Timeline) -> np.ndarray:
        """Residuals less the engine's own healthy level, in units of noise."""
        known = ~np.isnan(residuals)
        counts = spans.total("readings", known)
        early = known & (counts <= OWN_FLIGHTS)
        changes = early.any(axis=1) | spans.first
        changes[spans.ends] = True
        rows = np.flatnonzero(changes)
        sums = spans.at(rows).total("early", np.where(early[rows], residuals[rows], 0))
        flights = counts[rows].clip(1, OWN_FLIGHTS)
        means, level = sums / flights @ self.to_axes, np.empty(sums.shape)
        for block in parallel.blocks(len(rows), 2**18 // means.shape[1]):
            level[block] = self._healthy_part(means[block], flights[block].max(axis=1, keepdims=True))
        return residuals - (level @ self.from_axes)[np.cumsum(changes) - 1]

    def _healthy_part(self, means: np.ndarray, flights: np.ndarray) -> np.ndarray:
        """Each class's covariance is diagonal plus one direction, so Sherman-Morrison inverts it."""
        inverse = 1 / (self.level_variance + 1 / flights)
        along = (means * inverse) @ self.signatures.T
        length = inverse @ (self.signatures**2).T
        widened = 1 + self.size_variance * length
        extra = self.size_variance * (along - length) / widened
        with np.errstate(divide="ignore"):
            score = np.log(self.at_start) + along + (extra * (along - length) - length - np.log(widened)) / 2
        score[:, 0] += _CAUTION
        weights = np.exp(score - score.max(axis=1, keepdims=True))
        fault = (weights * (1 + extra) / weights.sum(axis=1, keepdims=True)) @ self.signatures
        return (means - fault) * inverse * self.level_variance


def share_at_start(labels: np.ndarray, classes: int, spans: Timeline) -> np.ndarray:
    """Even if every engine in training starts healthy, another may not."""
    firsts = labels[spans.starts]
    faulty = max(_LEAST_FAULTY_AT_START, np.sum(firsts > 0) / (np.sum(firsts >= 0) + 1))
    seen = np.bincount(labels[labels >= 0], minlength=classes)[1:] > 0
    return np.concatenate([[1 - faulty], faulty * seen / max(seen.sum(), 1)])
