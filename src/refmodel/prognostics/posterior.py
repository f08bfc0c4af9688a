"""The posterior over an engine's life, on a grid of lives and curve shapes.

The likelihood needs only running sums of the health factors. They are kept at knots of age, between which
every curve is taken as straight, so the work for a flight does not grow with the flights before it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refmodel import parallel
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array
from refmodel.prognostics.curves import Curve, covariates, progress

_LIFE_STEP, _KNOT_STEP = 1.015, 1.05  # Ratios between neighbours. Both grids are finer than a forecast's error.
_MOST_POINTS = 300  # In either grid, however widely lives vary.
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_BLOCK = 24  # Flights at once, whose grids then stay in cache.


@dataclass(frozen=True)
class LifeGrid:
    lives: Array  # The lengths of life that are weighed, in cycles.
    knots: Array  # The ages at which running sums are kept.

    @staticmethod
    def spanning(life: np.ndarray) -> "LifeGrid":
        low, high = 0.6 * life.min(), 2.5 * life.max()

        def steps(start: float, ratio: float) -> np.ndarray:
            return np.geomspace(start, high, min(int(np.log(high / start) / np.log(ratio)), _MOST_POINTS))

        return LifeGrid(steps(low, _LIFE_STEP), np.concatenate([[0], steps(low / 3, _KNOT_STEP)]))

    def sums(
        self, scores: np.ndarray, seen: np.ndarray, age: np.ndarray, lives: Timeline, rows: np.ndarray
    ) -> np.ndarray:
        """Rows x channels x knots: each factor, then 1, the squared weights, and products of neighbouring weights."""
        place = np.interp(age, self.knots, np.arange(len(self.knots)))
        knot = np.minimum(place.astype(int), len(self.knots) - 2)
        upper, lower = (place - knot) * seen, (1 - place + knot) * seen
        cell = np.searchsorted(rows, np.arange(len(age))) * len(self.knots) + knot
        size = len(rows) * len(self.knots)
        channels = [(lower * y, upper * y) for y in scores.T] + [
            (lower, upper),
            (lower**2, upper**2),
            (lower * upper, 0 * upper),
        ]
        added = np.empty((len(rows), len(channels), len(self.knots)))
        for channel, (below, above) in enumerate(channels):
            added[:, channel] = (np.bincount(cell, below, size) + np.bincount(cell + 1, above, size)).reshape(
                len(rows), -1
            )
        return lives.at(rows).total("knots", added)


class _GriddedCurve:
    """One curve laid out on the grid: knots x (lives, shapes)."""

    def __init__(self, curve: Curve, grid: LifeGrid) -> None:
        self.curve, self.shapes = curve, len(curve.shapes)
        self.values = progress(grid.knots[:, None] / grid.lives, curve.shapes).reshape(len(grid.knots), -1)
        self.squares, self.products = self.values**2, 2 * self.values * np.roll(self.values, -1, axis=0)
        length = np.log(grid.lives) - curve.life_centre
        means = np.einsum("cfe,gc->feg", curve.means, covariates(length, curve.shapes, curve.shape_prior))
        length = np.repeat(length, self.shapes)
        self.pull = curve.precisions @ means
        # Student's t, so that an engine may outlive every one seen.
        self.log_prior = -5 * np.log1p((length / curve.life_spread) ** 2 / 9) - np.log(curve.life_spread)
        self.log_prior += np.tile(np.log(curve.shape_prior), len(grid.lives))
        self.log_prior += (np.linalg.slogdet(curve.precisions)[1].sum() - (self.pull * means).sum(axis=(0, 1))) / 2

    def log_joint(self, sums: np.ndarray, first_life: int) -> np.ndarray:
        """Rows x lives x shapes, with each factor's start and end integrated out."""
        ahead = np.s_[: sums.shape[2], first_life * self.shapes :]
        # A reading is start x (1 - progress) + end x progress. These are the entries of that regression's 2 x 2 Gram
        # matrix (young, cross, squared), each rows x (lives, shapes).
        scores = np.einsum("rfk,fg->grk", sums[:, :-3], self.curve.axes)
        along = sums[:, -3] @ self.values[ahead]
        squared = sums[:, -2] @ self.squares[ahead] + sums[:, -1] @ self.products[ahead]
        cross = along - squared
        young = sums[:, -3].sum(axis=1, keepdims=True) - along - cross
        quadratic, determinants = np.zeros(along.shape), np.ones(along.shape)
        for score, precision, pull in zip(scores, self.curve.precisions, self.pull[..., ahead[1]], strict=True):
            end = score @ self.values[ahead]
            start = score.sum(axis=1, keepdims=True) + pull[0] - end
            end += pull[1]
            a, b = young + precision[0, 0], cross + precision[0, 1]
            determinant = a * (squared + precision[1, 1]) - b * b
            quadratic += (start * start + (a * end - b * start) ** 2 / determinant) / a
            determinants *= determinant
        joint = (quadratic - np.log(determinants)) / 2 + self.log_prior[ahead[1]]
        return joint.reshape(len(sums), -1, self.shapes)


@dataclass(frozen=True)
class LifeModel:
    grid: LifeGrid
    curves: tuple[Curve, ...]
    classes: tuple[int, ...]  # The diagnosis's class for each curve, or -1.

    @cached_property
    def _modes(self) -> list[_GriddedCurve]:
        return [_GriddedCurve(curve, self.grid) for curve in self.curves]

    def summary(self, sums: np.ndarray, age: np.ndarray, probabilities: np.ndarray, horizon: float) -> np.ndarray:
        """In horizons: capped mean, spread and quantiles of remaining life; P(beyond); each mode's probability."""
        shares = np.array([curve.share for curve in self.curves])
        named = np.where(np.array(self.classes) >= 0, probabilities[:, self.classes], 0)
        # Flights x curves. A tenth goes by the modes' shares, so that a wrong diagnosis can be overruled.
        mode_prior = 0.9 * (named + shares * (1 - named.sum(axis=1, keepdims=True)).clip(0)) + 0.1 * shares
        result = np.empty((len(age), len(_QUANTILES) + 3 + len(shares)))
        order = np.argsort(age, kind="stable")
        modes = self._modes

        def fill(block: slice) -> None:
            rows = order[block]
            result[rows] = self._summary(modes, sums[rows], age[rows], mode_prior[rows], horizon)

        parallel.each(fill, parallel.blocks(len(age), _BLOCK), len(age) * 40_000)
        return result

    def typical_rise(self, summary: np.ndarray) -> np.ndarray:
        """Rows x factors: the change from new to failure, for the modes that each row's summary favours."""
        rises = np.array([curve.axes @ np.diff(curve.means[0])[:, 0] for curve in self.curves])
        return summary[:, -len(rises) :] @ rises

    def _summary(
        self, modes: list[_GriddedCurve], sums: np.ndarray, age: np.ndarray, mode_prior: np.ndarray, horizon: float
    ) -> np.ndarray:
        lives = self.grid.lives
        age = np.minimum(age, lives[-2])[:, None]
        first = max(int(np.searchsorted(lives, age.min())) - 1, 0)
        knots = np.searchsorted(self.grid.knots, age.max()) + 2
        half_step = lives[first:] * (lives[1] / lives[0] - 1) / 2
        low = (lives[first:] - half_step - age).clip(0)
        high = (lives[first:] + half_step - age).clip(0)
        joint = np.array([mode.log_joint(sums[:, :, :knots], first) for mode in modes])
        joint[:, high == 0] = -np.inf
        weights = np.exp(joint - joint.max(axis=(0, 2, 3), keepdims=True)).sum(axis=3)
        weights *= mode_prior.T[:, :, None] * (high - low) / half_step
        weights /= weights.sum(axis=(0, 2), keepdims=True)
        mass = weights.sum(axis=0)
        low = low / horizon
        high = high / horizon
        rows = np.arange(len(age))
        capped, below = np.minimum((low + high) / 2, 1), np.cumsum(mass, axis=1)
        mean = (mass * capped).sum(axis=1)
        columns = [mean, np.sqrt((mass * (capped - mean[:, None]) ** 2).sum(axis=1))]
        for level in _QUANTILES:
            at = rows, (below >= level).argmax(axis=1)
            columns.append(high[at] - (below[at] - level) / mass[at] * (high[at] - low[at]))
        beyond = (mass * ((high - 1) / np.maximum(high - low, 1e-12)).clip(0, 1)).sum(axis=1)
        return np.column_stack([*columns, beyond, *weights.sum(axis=2)])
