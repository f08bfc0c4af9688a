"""Life that ends when a fault's size or an indicator reaches its limit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from refmodel.data.indicators.constants import CONFIRMATION, HEAVY_TAILS, RAMP_FLIGHTS, UNLEARNED_SCATTER
from refmodel.data.indicators.robust import known_median
from refmodel.data.timeline import Timeline
from refmodel.models.forecast import TIMES, interpolated
from refmodel.models.reference import Threshold
from refmodel.models.storage.arrays import Array
from refmodel.prognostics.growth import LEFT, WINDOW, Course, GrowthPrior
from refmodel.prognostics.history import History

_WORTH_FORECASTING = 0.05  # The probability of a fault.
_EXACT = 0.02  # How far from an indicator's limit life may end, as a share of the way there.
_STALLED = 0.2  # Of the usual pace.
_EXPERT_FAILURES = 1  # What a stated limit is worth against failures.


class Risk(NamedTuple):
    failed_by: np.ndarray  # Rows x TIMES.
    stalled: np.ndarray  # Rows: a fault has all but stopped, unlike those that were learned from.
    alarming: np.ndarray  # Rows: it is unlike them in another way, or is well past its limit.
    used: np.ndarray  # Rows: the largest share of its limit that a likely fault has reached.

    @staticmethod
    def none(rows: int) -> "Risk":
        return Risk(np.zeros((rows, len(TIMES))), np.zeros(rows, bool), np.zeros(rows, bool), np.zeros(rows))


@dataclass(frozen=True)
class Limits:
    sizes: Array  # Classes: the size at which each ends life; 0 where that is not known.
    error: float  # How far single engines' limits lie from those, as a share.
    prior: GrowthPrior
    flight: float | None = None  # The cycles between the flights that the prior was learned from, if it was.

    @staticmethod
    def stated(classes: tuple[str, ...], sizes: Mapping[str, float]) -> "Limits":
        return Limits(np.array([sizes.get(name, 0.0) for name in classes]), UNLEARNED_SCATTER, GrowthPrior.vague())

    @staticmethod
    def fit(history: History, among: np.ndarray, classes: tuple[str, ...], stated: Mapping[str, float]) -> "Limits":
        """The expert's limits, refined by those lives `among` all that are on record up to their failure."""
        given = (expert := Limits.stated(classes, stated)).sizes
        if len(classes) < 2:
            return expert
        ends = history.lives.ends[among]
        ends = ends[(history.rul[ends] <= _flight_length(history, ends)) & history.faulty[ends]]
        fault = 1 + history.probabilities[ends, 1:].argmax(axis=1)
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
        flight = float(np.median(_flight_length(history, ends)))
        return Limits(np.exp(logs) * (counts + weight > 0), float(error), prior, flight)

    def risk(self, history: History, limits: tuple[Threshold, ...], rows: np.ndarray, horizon: float) -> Risk:
        """Each fault and each indicator may be the first to reach its limit."""
        flight = _flight_length(history, rows)
        ahead = horizon * TIMES / flight[:, None]  # In flights.
        lasting, used = np.ones(ahead.shape), np.zeros(len(rows))
        stalled, alarming = np.zeros(len(rows), bool), history.passed[rows].any(axis=1)
        lasting[alarming] = 0
        for label in np.flatnonzero(self.sizes).tolist():
            at = np.flatnonzero(history.probabilities[rows, label] > _WORTH_FORECASTING)
            chance, size = history.probabilities[rows[at], label], history.size[rows[at], label] / self.sizes[label]
            along = history.along[:, label] / self.sizes[label]
            course = Course(history.lives.window(f"along {label}", along, rows[at], WINDOW), size, self.error)
            reached, unlike, pace = self._reached_by(course, flight[at])
            overdue = size > 1 + HEAVY_TAILS * self.error
            reached[overdue] = 1
            lasting[at] *= 1 - chance[:, None] * interpolated(ahead[at], LEFT, reached)
            # A size within the scatter of the limits says nothing of how far a fault has come, nor of its pace.
            unusual = (chance > 0.9) & ((unlike > 0.9) | overdue) & (size > self.error) & (self.flight is not None)
            stalled[at] |= unusual & (pace < _STALLED)
            alarming[at] |= unusual & ~(pace < _STALLED)
            used[at] = np.maximum(used[at], size * (chance > 0.5))
        for number, (limit, values) in enumerate(zip(limits, history.watched.T, strict=True)):
            for side, bound in ((1, limit.above), (-1, limit.below)):
                if bound is not None:
                    way = _share_of_the_way(side * values, side * bound, history.lives, f"{number} {side}")
                    window = history.lives.window(f"way {number} {side}", way, rows, WINDOW)
                    reached = GrowthPrior.vague().reached_by(Course(window, None, _EXACT))[0]
                    lasting *= 1 - interpolated(ahead, LEFT, reached)
        return Risk(1 - lasting, stalled & ~alarming, alarming, used)

    def _reached_by(self, course: Course, flight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As the prior gives it, for records of any spacing; and each fault's recent pace against the usual one."""
        reached, unlike = np.empty((len(flight), len(LEFT))), np.empty(len(flight))
        # A fault takes fewer flights of a sparse record. Rows of like spacing share a prior.
        log_duration = self.prior.log_duration - np.round(3 * np.log(flight / (self.flight or flight))) / 3
        for own in np.unique(log_duration).tolist():
            rows = log_duration == own
            prior = self.prior if own == self.prior.log_duration else replace(self.prior, log_duration=own)
            reached[rows], unlike[rows] = prior.reached_by(course.take(rows))
        now, then = (known_median(course.window[:, lag : lag + CONFIRMATION].T) for lag in (0, RAMP_FLIGHTS))
        return reached, unlike, (now - then) / RAMP_FLIGHTS * np.exp(log_duration)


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
