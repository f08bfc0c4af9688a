"""Degradation curves: how the health factors of one fault mode run from new to failure."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.timeline import Timeline
from refmodel.models.arrays import Array

# Each shape is (A, b) in (exp(A s^b) - 1) / (exp(A) - 1), where s is the share of life used.
_SHAPES = np.array([(a, b) for b in (1, 1.5, 2.5) for a in np.geomspace(0.3, 14, 16)])
_KEPT_SHAPES = 9
_POOLING = 3  # Engines' worth of the whole fleet that is mixed into each mode.


def progress(used: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """From 0 when new to 1 at failure. Adds a last axis, of shapes."""
    steepness, bend = shapes.T
    return np.expm1(steepness * np.minimum(used, 1.1)[..., None] ** bend) / np.expm1(steepness)


@dataclass(frozen=True)
class FailedLives:
    """Every shape fitted to every life whose length is known."""

    log_life: np.ndarray
    likelihood: np.ndarray  # Lives x shapes.
    ends: np.ndarray  # Lives x shapes x factors x (start, end).

    @staticmethod
    def fit(scores: np.ndarray, age: np.ndarray, life: np.ndarray, lives: Timeline) -> "FailedLives":
        likelihood, ends = [], []
        for start, end, length in zip(lives.starts, lives.ends, life, strict=True):
            rows = slice(start, end + 1, (end - start) // 1000 + 1)
            curve, values = progress(age[rows] / length, _SHAPES), scores[rows]
            centred = curve - curve.mean(axis=0)
            spread = (centred**2).sum(axis=0)[:, None] + 1e-2
            rise = centred.T @ values / spread
            first = values.mean(axis=0) - rise * curve.mean(axis=0)[:, None]
            explained = (rise**2 * spread).sum(axis=1)
            left = ((values - values.mean(axis=0)) ** 2).sum() - explained.max()
            likelihood.append(np.exp((explained - explained.max()) / (2 * max(left / values.size, 1))))
            ends.append(np.stack([first, first + rise], axis=-1))
        return FailedLives(np.log(life), np.array(likelihood), np.array(ends))


@dataclass(frozen=True)
class Curve:
    """In its own axes, each factor's start and end are jointly Gaussian, with means linear in log life."""

    share: float
    life_centre: float
    life_spread: float
    shapes: Array
    shape_prior: Array
    axes: Array
    means: Array  # (level, slope) x factors x (start, end).
    precisions: Array  # Factors x 2 x 2.

    @staticmethod
    def fit(failed: FailedLives, members: np.ndarray, among: np.ndarray) -> "Curve":
        """`members` are the mode's lives, and `among` all those that may be learned from."""
        weight = members + among * (_POOLING / among.sum()) * (members.sum() < 4 * _POOLING)
        engines, weight = weight.sum(), weight / weight.sum()
        kept, prior = _likely_shapes(failed.likelihood, weight)
        posterior = failed.likelihood[:, kept] * prior + 1e-300
        ends = np.einsum("ls,lsfe->lfe", posterior / posterior.sum(axis=1, keepdims=True), failed.ends[:, kept])
        centre = float(weight @ failed.log_life)
        length = failed.log_life - centre
        variance = float(weight @ length**2)
        level = np.tensordot(weight, ends, 1)
        slope = np.tensordot(weight * length, ends - level, 1) / (variance * (1 + 2 / engines) + 1e-4)
        left = ends - level - length[:, None, None] * slope
        axes = np.linalg.eigh(np.einsum("l,lfe,lge->fg", weight, left, left))[1]
        left = np.einsum("lfe,fg->lge", left, axes)
        covariance = np.einsum("l,lfa,lfb->fab", weight, left, left) * (1 + 6 / engines) + 1e-3 * np.eye(2)
        means = np.einsum("mfe,fg->mge", np.array([level, slope]), axes)
        share, spread = (members.sum() + 0.1) / among.sum(), np.sqrt(variance) + 0.02
        return Curve(share, centre, spread, _SHAPES[kept], prior, axes, means, np.linalg.inv(covariance))


def _likely_shapes(likelihood: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The few shapes that together describe the most lives, and their shares."""
    kept: list[int] = []
    mixture = np.full(len(likelihood), 1e-9)
    for _ in range(_KEPT_SHAPES):
        merit = weight @ np.log(mixture[:, None] + likelihood)
        merit[kept] = -np.inf
        kept.append(int(merit.argmax()))
        mixture = np.maximum(mixture, likelihood[:, kept[-1]])
    prior = np.full(len(kept), 1 / len(kept))
    for _ in range(20):
        posterior = likelihood[:, kept] * prior + 1e-300
        prior = 0.97 * weight @ (posterior / posterior.sum(axis=1, keepdims=True)) + 0.03 / len(kept)
    return np.array(kept), prior
