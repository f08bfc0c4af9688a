"""Degradation curves: how the health factors of one fault mode run from new to failure."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array

# Each shape is (A, b) in (exp(A s^b) - 1) / (exp(A) - 1), where s is the share of life used.
_SHAPES = np.array([(a, b) for b in (1, 1.5, 2.5) for a in np.geomspace(0.3, 14, 16)])
_KEPT_SHAPES = 7  # Per mode. The posterior's cost grows with their number.
_POOLING = 3  # Engines' worth of the whole fleet that is mixed into each mode.


def progress(used: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """From 0 when new to 1 at failure. Adds a last axis, of shapes."""
    steepness, bend = shapes.T
    return np.expm1(steepness * np.minimum(used, 1.1)[..., None] ** bend) / np.expm1(steepness)


@dataclass(frozen=True)
class FailedLives:
    """Every shape fitted to every life whose length is known."""

    log_life: np.ndarray  # Lives.
    likelihood: np.ndarray  # Lives x shapes.
    ends: np.ndarray  # Lives x shapes x factors x (start, end).
    recorded: np.ndarray  # The share of the life that had passed at the last flight.
    misfit: np.ndarray  # The variance that the best shape leaves; noise alone gives 1.

    @staticmethod
    def fit(scores: np.ndarray, age: np.ndarray, life: np.ndarray, lives: Timeline) -> "FailedLives":
        likelihood, ends, misfit = [], [], []
        for start, end, length in zip(lives.starts, lives.ends, life, strict=True):
            rows = slice(start, end + 1, (end - start) // 1000 + 1)
            curve, values = progress(age[rows] / length, _SHAPES), scores[rows]
            centred = curve - curve.mean(axis=0)
            spread = (centred**2).sum(axis=0)[:, None] + 1e-2
            rise = centred.T @ values / spread
            first = values.mean(axis=0) - rise * curve.mean(axis=0)[:, None]
            explained = (rise**2 * spread).sum(axis=1)
            left = ((values - values.mean(axis=0)) ** 2).sum() - explained.max()
            misfit.append(max(left / values.size, 1))
            likelihood.append(np.exp((explained - explained.max()) / (2 * misfit[-1])))
            ends.append(np.stack([first, first + rise], axis=-1))
        return FailedLives(np.log(life), np.array(likelihood), np.array(ends), age[lives.ends] / life, np.array(misfit))


@dataclass(frozen=True)
class Curve:
    """In its own axes, each factor's start and end are jointly Gaussian, given life and shape."""

    share: float  # Of all failures.
    life_centre: float  # The mean of log life,
    life_spread: float  # and its standard deviation.
    shapes: Array  # Shapes x (A, b).
    shape_prior: Array  # Shapes.
    axes: Array  # Factors x factors: the rotation into this mode's own axes.
    means: Array  # Covariates x factors x (start, end).
    precisions: Array  # Factors x 2 x 2.

    @staticmethod
    def fit(failed: FailedLives, members: np.ndarray, among: np.ndarray) -> "Curve":
        """`members` are the mode's lives, and `among` all those that may be learned from."""
        weight = members + among * (_POOLING / among.sum()) * (members.sum() < 4 * _POOLING)
        # A life that no curve describes, such as one with an unlogged repair, would blur them all.
        weight = weight * np.where(failed.misfit > 2 * np.median(failed.misfit[weight > 0]), 0.01, 1)
        weight *= (failed.recorded**8).clip(1e-3)  # A record that stops early says little about the end.
        engines = weight.sum() ** 2 / (weight**2).sum()  # Kish's effective sample size.
        weight = weight / weight.sum()
        kept, prior = _likely_shapes(failed.likelihood, weight)
        posterior = failed.likelihood[:, kept] * prior + 1e-300
        posterior *= weight[:, None] / posterior.sum(axis=1, keepdims=True)
        centre = float(weight @ failed.log_life)
        spread = float(np.sqrt(weight @ (failed.log_life - centre) ** 2)) + 0.02
        # Weighted ridge regression of each start and end on the covariates; the intercept is not shrunk.
        design = covariates(failed.log_life - centre, _SHAPES[kept], prior)
        ends = failed.ends[:, kept].reshape(len(design), -1)
        share = posterior.reshape(-1, 1)
        gram = design.T @ (share * design)
        gram += np.diag([0, 1, 1] * (np.diag(gram) * 2 / engines + 1e-5))
        means = np.linalg.solve(gram, design.T @ (share * ends))
        left = ((ends - design @ means) * np.sqrt(share)).reshape(len(design), -1, 2)
        axes = np.linalg.eigh(left[..., 1].T @ left[..., 1])[1]  # Where a life ends matters most.
        left, means = (np.einsum("lfe,fg->lge", part.reshape(len(part), -1, 2), axes) for part in (left, means))
        # Widened for having been estimated from few engines, and floored so that it can be inverted.
        covariance = np.einsum("lfa,lfb->fab", left, left) * (1 + 6 / engines) + 0.03 * np.eye(2)
        rate = (members.sum() + 0.1) / among.sum()
        return Curve(rate, centre, spread, _SHAPES[kept], prior, axes, means, np.linalg.inv(covariance))


def covariates(length: np.ndarray, shapes: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """What a start and end depend on, for each life and shape: 1, log life, and how late the shape bends."""
    bend = progress(np.array(0.75), shapes)
    columns = np.broadcast_arrays(1.0, length.clip(-0.7, 0.7)[:, None], bend - prior @ bend)
    return np.stack(columns, axis=-1).reshape(-1, 3)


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
    for _ in range(20):  # Expectation-maximisation, with 3% spread evenly so that no shape dies out.
        posterior = likelihood[:, kept] * prior + 1e-300
        prior = 0.97 * weight @ (posterior / posterior.sum(axis=1, keepdims=True)) + 0.03 / len(kept)
    return np.array(kept), prior
