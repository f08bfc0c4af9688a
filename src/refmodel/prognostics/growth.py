"""When a growing quantity will reach its limit, from its recent course.

In shares of its limit, it is 0 until an onset, may jump there, and then grows along (exp(A s) - 1) / (exp(A) - 1),
where s is the share of its time that has passed. Every course on a grid is weighed against the readings. Time is in
flights.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from refmodel import parallel
from refmodel.data.indicators.robust import known_median
from refmodel.models.storage.arrays import Array

WINDOW = 256  # Flights that are looked back on.
# The edges of the bins that they are averaged in. Old flights are averaged more.
_BINS = np.unique(np.geomspace(1, WINDOW + 1, 24).round().astype(int)) - 1
LEFT = np.append(2 * 1.2 ** np.arange(28) - 2, 500 * 2.5 ** np.arange(5))  # The edges of the time left,
_SINCE = np.append(_BINS, 400 * 2.0 ** np.arange(6))  # and of the time since the onset.
_STEEPNESS, _JUMPS = np.array([0.01, 1, 2, 3, 4.5]), np.array([0, 0.25, 0.5])
_COURSE_ERROR = 0.03  # How far a quantity strays from the nearest course on the grid, as a share of its limit.
_SIZE_ERROR = 0.04  # The same for the tracker's size. Both were chosen on held-out training engines.
_UNFORESEEN = 0.02  # The share of engines that grow unlike those which a prior was learned from.


class _Grid(NamedTuple):
    """Courses, in the order time left x time since onset x steepness x jump."""

    duration: np.ndarray  # From onset to limit.
    area: np.ndarray  # Of each course's cell.
    now: np.ndarray
    past: np.ndarray  # Bins x courses.
    squared: np.ndarray  # Of `past`.


@cache
def _grid() -> _Grid:
    middles = ((edges[1:] + edges[:-1]) / 2 for edges in (LEFT, _SINCE))
    left, since, steepness, jump = np.meshgrid(*middles, _STEEPNESS, _JUMPS, indexing="ij")

    def at(lag: float) -> np.ndarray:
        grown = np.expm1(steepness * (since - lag).clip(0) / (since + left)) / np.expm1(steepness)
        return np.where(since > lag, jump + (1 - jump) * grown, 0).ravel()

    bins = zip(_BINS[:-1], _BINS[1:] - 1, strict=True)
    # Each bin's mean, by Simpson's rule.
    past = np.array([(at(first) + 4 * at((first + last) / 2) + at(last)) / 6 for first, last in bins])
    area = np.broadcast_to(np.outer(np.diff(LEFT), np.diff(_SINCE))[..., None, None], left.shape)
    return _Grid(since + left, area, at(0), past, past**2)


class Course(NamedTuple):
    """What is known of a quantity at some flights, in shares of its limit."""

    window: np.ndarray  # Rows x WINDOW, the latest first.
    size: np.ndarray | None  # Rows: the tracker's. The window's level is then free; without it, it starts from 0.
    limit_error: float  # How far from 1 the limit of a single engine may lie.

    def take(self, rows: np.ndarray | slice) -> "Course":
        return Course(self.window[rows], None if self.size is None else self.size[rows], self.limit_error)


@dataclass(frozen=True)
class GrowthPrior:
    log_duration: float  # The mean of the log of the flights from onset to limit,
    spread: float  # and its standard deviation.
    steepness: Array  # The share of each.
    jumps: Array

    @staticmethod
    def vague() -> "GrowthPrior":
        return GrowthPrior(np.log(150), 2.5, np.array([0.25, 0.25, 0.25, 0.15, 0.1]), np.array([0.6, 0.2, 0.2]))

    @staticmethod
    def fit(at_failure: Course) -> tuple["GrowthPrior", np.ndarray]:
        """From courses that have just reached their limits; and where each limit lay. The vague prior counts as one."""
        vague, grid = GrowthPrior.vague(), _grid()
        logs, scales = (part.reshape(-1, *grid.duration.shape)[:, 0] for part in _log_likelihood(at_failure))
        weights = np.exp(logs - logs.max(axis=(1, 2, 3), keepdims=True)) * (vague.weights / grid.area)[0] * grid.area[0]
        weights = (weights + 1e-300) / (weights + 1e-300).sum(axis=(1, 2, 3), keepdims=True)
        count, durations = len(weights), np.log(grid.duration[0])
        mean = (np.sum(weights * durations) + vague.log_duration / count) / (count + 1 / count)
        variance = (np.sum(weights * (durations - mean) ** 2) + vague.spread**2 / count) / count
        steepness, jumps = (
            (weights.sum(axis=others) + shares) / (count + 1)
            for others, shares in (((0, 1, 3), vague.steepness), ((0, 1, 2), vague.jumps))
        )
        prior = GrowthPrior(float(mean), float(np.sqrt(variance)), steepness, jumps)
        return prior, np.sum(weights * scales, axis=(1, 2, 3))

    @cached_property
    def weights(self) -> np.ndarray:
        """The grid's courses, for an engine at some unknown point of its own."""
        grid = _grid()
        density = np.exp(-(((np.log(grid.duration) - self.log_duration) / self.spread) ** 2) / 2) / grid.duration
        weights = density * grid.area * self.steepness[:, None] * self.jumps
        return weights / weights.sum()

    def reached_by(self, course: Course) -> tuple[np.ndarray, np.ndarray]:
        """Rows x LEFT: the chance of having reached the limit. And rows: that the course is unlike this prior's."""
        priors = np.stack([(1 - _UNFORESEEN) * self.weights, _UNFORESEEN * GrowthPrior.vague().weights], axis=-1)
        priors = priors.reshape(len(LEFT) - 1, -1, 2)
        masses = np.empty((len(course.window), len(LEFT) - 1, 2))

        def fill(block: slice) -> None:
            logs = _log_likelihood(course.take(block))[0]
            likelihood = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -60))
            masses[block] = (likelihood.reshape(len(logs), len(priors), -1).swapaxes(0, 1) @ priors).swapaxes(0, 1)

        parallel.each(fill, parallel.blocks(len(masses), 8), len(masses) * 100_000)
        masses /= masses.sum(axis=(1, 2), keepdims=True)
        # Clean readings single out one course, yet no real one keeps to the grid. So each lends to its neighbours.
        padded = np.pad(masses.sum(axis=2), ((0, 0), (1, 1)), mode="edge")
        blurred = (padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]) / 4
        return np.pad(blurred.cumsum(axis=1), ((0, 0), (1, 0))), masses[..., 1].sum(axis=1)


def _log_likelihood(course: Course) -> tuple[np.ndarray, np.ndarray]:
    """Rows x courses, with the level and this engine's own limit integrated out; and that limit."""
    grid, window = _grid(), course.window
    known = ~np.isnan(window)
    counts = np.add.reduceat(known, _BINS[:-1], axis=1, dtype=int)
    means = np.add.reduceat(np.nan_to_num(window), _BINS[:-1], axis=1) / counts.clip(1)
    # A second difference has six times the variance of noise, and its absolute median is 0.67 of its deviation.
    noise = np.nan_to_num(known_median(np.abs(np.diff(window, 2, axis=1)).T) / 0.67, nan=0.1)[:, None] ** 2 / 6
    # A fault's course has wear mixed into it from the start. An indicator's strays only as it grows.
    stray = _COURSE_ERROR * (np.abs(means).clip(0.1, 1) if course.size is None else 1)
    weights = (counts > 0.7 * np.diff(_BINS)) / (noise / counts.clip(1) + stray**2)
    weighted = weights * means
    level_precision = 1 / (noise + (0.1 * _COURSE_ERROR) ** 2) if course.size is None else 1e-6
    total, along = weights.sum(axis=1, keepdims=True) + level_precision, weights @ grid.past
    precision = weights @ grid.squared - along**2 / total + 1 / course.limit_error**2
    pull = weighted @ grid.past - along * (weighted.sum(axis=1, keepdims=True) / total) + 1 / course.limit_error**2
    if course.size is not None:
        precision += (grid.now / _SIZE_ERROR) ** 2
        pull += grid.now * (course.size[:, None] / _SIZE_ERROR**2)
    scale = pull / precision
    return (pull * scale - np.log(precision)) / 2, scale
