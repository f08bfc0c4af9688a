"""Life that ends when a fault's size or an indicator reaches its limit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from refmodel.data.indicators.constants import RAMP_FLIGHTS, UNLEARNED_SCATTER
from refmodel.data.indicators.robust import known_median
from refmodel.data.timeline import Timeline
from refmodel.models.forecast import TIMES
from refmodel.models.reference import Threshold
from refmodel.models.storage.arrays import Array
from refmodel.prognostics.growth import LEFT, WINDOW, Course, GrowthPrior
from refmodel.prognostics.history import History

_WORTH_FORECASTING = 0.05  # The probability of a fault.
_EXACT = 0.02  # How far from an indicator's limit life may end, as a share of the way there.
_EXPERT_FAILURES = 1  # What a stated limit is worth against failures.


class Risk(NamedTuple):
    failed_by: np.ndarray  # Rows x TIMES.
    unusual: np.ndarray  # Rows: a fault grows unlike those that were learned from.
    used: np.ndarray  # Rows: the largest share of its limit that a likely fault has reached.


@dataclass(frozen=True)
class Limits:
    sizes: Array  # Classes: the size at which each ends life; 0 where that is not known.
    error: float  # How far single engines' limits lie from those, as a share.
    prior: GrowthPrior
    learned: bool = False

    @staticmethod
    def stated(classes: tuple[str, ...], sizes: Mapping[str, float]) -> "Limits":
        return Limits(np.array([sizes.get(name, 0.0) for name in classes]), UNLEARNED_SCATTER, GrowthPrior.vague())

    @staticmethod
    def fit(history: History, among: np.ndarray, classes: tuple[str, ...], stated: Mapping[str, float]) -> "Limits":
        """The expert's limits, refined by those lives `among` all that are on record up to their failure."""
        given = (expert := Limits.stated(classes, stated)).sizes
        ends = history.lives.ends[among]
        ends = ends[(history.rul[ends] <= _flight_length(history, ends)) & history.faulty[ends]]
        fault = 1 + history.probabilities[ends, 1:].argmax(axis=1) if len(classes) > 1 else ends
        ends, fault = (part[history.size[ends, fault] > 0] for part in (ends, fault))
        if not len(ends):
            return expert
        size = history.size[ends, fault]
        windows = np.empty((len(ends), WINDOW), np.float32)
        for label in np.unique(fault):
            windows[fault == label] = history.lives.window("", history.along[:, label], ends[fault == label], WINDOW)
        prior, scale = GrowthPrior.fit(Course(windows / size[:, None], np.ones(len(ends)), UNLEARNED_SCATTER))
        reached, weight = np.log(size * scale.clip(0.5, 2)), _EXPERT_FAILURES * (given > 0)
        counts = np.bincount(fault, minlength=len(classes))
        logs = (np.bincount(fault, reached, len(classes)) + weight * np.log(given + 1e-300)) / (counts + weight).clip(1)
        freedom = len(ends) - np.count_nonzero(counts)
        error = np.sqrt((np.sum((reached - logs[fault]) ** 2) + UNLEARNED_SCATTER**2) / (freedom + 1))
        return Limits(np.exp(logs) * (counts + weight > 0), float(error), prior, learned=True)

    def risk(self, history: History, limits: tuple[Threshold, ...], rows: np.ndarray, horizon: float) -> Risk:
        """Each fault and each indicator may be the first to reach its limit."""
        ahead = horizon * TIMES / _flight_length(history, rows)[:, None]  # In flights.
        lasting, unusual, used = np.ones(ahead.shape), np.zeros(len(rows), bool), np.zeros(len(rows))
        for label in np.flatnonzero(self.sizes).tolist():
            at = np.flatnonzero(history.probabilities[rows, label] > _WORTH_FORECASTING)
            chance, size = history.probabilities[rows[at], label], history.size[rows[at], label] / self.sizes[label]
            along = history.along[:, label] / self.sizes[label]
            window = history.lives.window(f"along {label}", along, rows[at], WINDOW)
            reached, unlike = self.prior.reached_by(Course(window, size, self.error))
            lasting[at] *= 1 - chance[:, None] * _at(ahead[at], reached)
            # A size within the scatter of the limits says nothing of how far a fault has come, nor of its pace.
            unusual[at] |= (chance * unlike > 0.9) & (size > self.error) & self.learned
            used[at] = np.maximum(used[at], size * (chance > 0.5))
        for number, (limit, values) in enumerate(zip(limits, history.watched.T, strict=True)):
            for side, bound in ((1, limit.above), (-1, limit.below)):
                if bound is not None:
                    way = _share_of_the_way(side * values, side * bound, history.lives, f"{number} {side}")
                    window = history.lives.window(f"way {number} {side}", way, rows, WINDOW)
                    reached = _at(ahead, GrowthPrior.vague().reached_by(Course(window, None, _EXACT))[0])
                    lasting *= np.where(known_median(window[:, :3].T)[:, None] >= 1, 0, 1 - reached)
        return Risk(1 - lasting, unusual, used)


def _at(flights: np.ndarray, reached: np.ndarray) -> np.ndarray:
    """Rows x LEFT of probabilities, at rows x some other times."""
    place = np.interp(flights, LEFT, np.arange(len(LEFT)))
    below = place.astype(int).clip(max=len(LEFT) - 2)
    low, high = (np.take_along_axis(reached, at, axis=1) for at in (below, below + 1))
    return low + (place - below) * (high - low)


def _share_of_the_way(values: np.ndarray, bound: float, lives: Timeline, name: str) -> np.ndarray:
    """From a life's first reading up to the bound. A life that begins past it is at 1."""
    known = ~np.isnan(values)
    start = lives.hold(f"start {name}", values, known & (lives.total(f"readings {name}", known) == 1))
    return np.where(start < bound, (values - start) / np.maximum(bound - start, 1e-300), values - start + 1)


def _flight_length(history: History, rows: np.ndarray) -> np.ndarray:
    """Rows: the cycles from one recorded flight to the next, of late."""
    steps = history.cycle - history.engines.previous("last cycle", history.cycle)
    sums = history.engines.smooth("steps", np.column_stack([np.nan_to_num(steps), ~np.isnan(steps)]), 1 / RAMP_FLIGHTS)
    total, count = sums[rows].T
    return np.where(count > 0, total / np.maximum(count, 1e-300), 1)
