"""How healthy engines differ, wear and respond to maintenance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from refmodel.data.fleet import EVENT_KINDS, SENSOR, WASH, Fleet
from refmodel.data.indicators.constants import BLOCK, HEAVY_TAILS, OUTLIER, WEAR_FLIGHTS
from refmodel.data.indicators.gaps import fill_in, group_means, whitener
from refmodel.data.indicators.robust import outlying, usual_rows
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array


@dataclass(frozen=True)
class Wear:
    """An engine's healthy level is a random walk with a rate of its own, and jumps at maintenance.

    Vectors are in axes in which noise has unit variance, and along which engines wear about independently. There
    the Kalman filter of one engine falls apart into one small filter per axis.
    """

    to_axes: Array  # Sensors x axes, from residuals in units of noise.
    level_variance: Array  # Axes: between healthy engines.
    rate: Array  # Axes: the fleet's mean change per flight.
    rate_variance: Array  # Axes: between engines.
    walk_variance: Array  # Axes: of the level, per flight.
    event_mean: Array  # EVENT_KINDS x axes: the jump of the level.
    event_variance: Array  # EVENT_KINDS x axes.
    cycles_per_flight: float  # The usual step of the cycle column, by which gaps are measured; 0 if not known.

    @cached_property
    def from_axes(self) -> np.ndarray:
        return np.linalg.inv(self.to_axes)

    def flights_in(self, cycles: np.ndarray) -> np.ndarray:
        """How many flights' wear lies between two records so many cycles apart."""
        return cycles / self.cycles_per_flight if self.cycles_per_flight else np.sign(cycles)

    @staticmethod
    def fit(fleet: Fleet, residuals: np.ndarray) -> "Wear":
        """From the healthy flights. `residuals` is flights x sensors, with NaN for what cannot be used."""
        cycles_per_flight = fleet.cycles_per_flight()
        blocks, whiten = _Blocks.of(fleet, residuals, cycles_per_flight)
        usual = usual_rows(blocks.level, 1 / np.sqrt(blocks.size))
        levels = blocks.level[usual]
        slopes, weights, slope_noise, bends = _slopes(blocks)
        level_moment, slope_moment = levels.T @ levels / len(levels), (slopes.T * weights) @ slopes
        _, rotation = np.linalg.eigh(
            level_moment + slope_moment * np.median(fleet.engines.lengths) ** 2 + whiten @ whiten
        )

        engines = len(np.unique(blocks.engine[usual]))
        level_variance = _upper_variance(np.mean((levels @ rotation) ** 2, axis=0), 0, engines)
        level_variance += (OUTLIER / engines) ** 2  # One or two engines say nothing of how engines differ.
        slopes, count = slopes @ rotation, 1 / max(np.sum(weights**2), 1e-12) * bool(len(slopes))
        rate = weights @ slopes
        rate_variance = (weights @ (slopes - rate) ** 2 - slope_noise).clip(0) + rate**2 / HEAVY_TAILS**2
        # The mean rate is itself uncertain. With no slope at all, the spread between engines is the only guide.
        rate_variance += (slope_noise + level_variance / WEAR_FLIGHTS**2) / (count + 1)
        # Of block means, the second difference has a variance of 6 / size from noise, and of size from the walk.
        bent = np.sum((bends @ rotation) ** 2, axis=0) / max(len(bends), 1)
        # Two standard errors are taken off, since a walk that is not there would swallow slow faults.
        walked = bent * (1 - 2 * np.sqrt(2 / max(len(bends), 1))) - 6 / blocks.size
        events = _event_effects(blocks, rotation, rate, level_variance)
        return Wear(
            whiten @ rotation,
            level_variance,
            rate,
            rate_variance,
            walked.clip(0) / blocks.size,
            *events,
            cycles_per_flight,
        )


def unlearned_event_variance(level_variance: np.ndarray) -> np.ndarray:
    """EVENT_KINDS x axes. Work may move an engine as far as engines differ, and a new sensor may read well off."""
    return level_variance + OUTLIER**2 * (np.arange(len(EVENT_KINDS)) == SENSOR)[:, None]


@dataclass(frozen=True)
class _Blocks:
    """Means of successive healthy flights with no maintenance in between, with noise of unit variance per flight."""

    size: int  # Flights in a full block.
    level: np.ndarray  # Blocks x sensors.
    flights: np.ndarray
    time: np.ndarray  # In flights.
    engine: np.ndarray
    span: np.ndarray
    last_event: np.ndarray  # Blocks x EVENT_KINDS.

    @staticmethod
    def of(fleet: Fleet, residuals: np.ndarray, cycles_per_flight: float) -> tuple["_Blocks", np.ndarray]:
        """The blocks, and the matrix that whitens the noise."""
        rows = np.flatnonzero(fleet.healthy & ~np.isnan(residuals).all(axis=1))
        spans = Timeline(fleet.spans().run[rows])
        size = int(np.clip(np.median(spans.lengths[spans.run]) // 3, 3, BLOCK))
        block = np.cumsum(spans.position % size == 0) - 1
        medians = pd.DataFrame(residuals[rows]).groupby(block).transform("median").to_numpy()
        errors = residuals[rows] - medians
        errors[outlying(errors, 1.0)] = np.nan
        whiten = whitener(np.diff(errors + medians, axis=0)[~spans.first[1:]])
        filled = np.nan_to_num(medians) + np.nan_to_num(fill_in(errors, whiten @ whiten))
        first = rows[spans.position % size == 0]
        last_event = np.zeros((len(first), len(EVENT_KINDS))) if fleet.last_event is None else fleet.last_event[first]
        level, time = group_means(filled, block) @ whiten, group_means(fleet.cycle[rows], block) / cycles_per_flight
        span = spans.run[spans.position % size == 0]
        return _Blocks(size, level, np.bincount(block), time, fleet.engine[first], span, last_event), whiten


def _slopes(blocks: _Blocks) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
    """Stretches x sensors of change per flight, their weights, the variance that noise alone gives them, and the
    second differences of the blocks.

    A stretch ends at maintenance, and at any jump that healthy engines do not make, such as a shifted sensor's.
    """
    full = blocks.flights == blocks.size
    level, time = blocks.level[full], blocks.time[full]
    steps, joined = np.diff(level, axis=0), np.diff(blocks.span[full]) == 0
    joined[joined] = usual_rows(steps[joined], np.sqrt(2 / blocks.size))
    bends = np.diff(steps, axis=0)[joined[1:] & joined[:-1]]
    if not joined.any():
        return steps[:0], np.zeros(0), 0.0, bends
    stretch = np.cumsum(np.append(0, ~joined))
    time = time - group_means(time, stretch)[stretch]
    leverage = np.bincount(stretch, time**2)
    long = leverage > 0
    slopes = (group_means(level * time[:, None], stretch) * np.bincount(stretch)[:, None])[long] / leverage[long, None]
    noise = 1 / (blocks.size * leverage[long])
    # Weights grow with precision up to that of the typical flight's stretch, so that no one engine decides.
    typical = np.quantile(noise, 0.5, weights=np.bincount(stretch)[long], method="inverted_cdf")
    weights = 1 / (noise + typical)
    centred = slopes - np.median(slopes, axis=0)
    weights *= usual_rows(centred * np.sqrt(weights)[:, None], 1.0)
    weights /= weights.sum()
    return slopes, weights, float(weights @ noise), bends


def _upper_variance(measured: np.ndarray, noise: float, samples: float) -> np.ndarray:
    """Axes: a variance less that of noise, plus a few standard errors.

    A variance that is too small turns wear into faults, and the axes were chosen on the same samples.
    """
    samples = max(samples, 1)
    return (measured - noise).clip(0) + HEAVY_TAILS * measured * np.sqrt(2 / samples) + measured.mean() / samples


def _event_effects(
    blocks: _Blocks, rotation: np.ndarray, rate: np.ndarray, level_variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the jump at each kind of event. The default counts as one event."""
    variance = unlearned_event_variance(level_variance)
    mean = np.zeros_like(variance)
    kept = blocks.flights > blocks.size // 2
    jumps = np.diff(blocks.level[kept] @ rotation, axis=0) - np.diff(blocks.time[kept])[:, None] * rate
    logged = (np.diff(blocks.last_event[kept], axis=0) > 0) & (np.diff(blocks.engine[kept]) == 0)[:, None]
    for kind, after in enumerate(logged.T):
        seen = jumps[after & (logged.sum(axis=1) == 1)]
        # Which sensor is changed, and which fault is repaired, differs from one event to the next.
        if kind == WASH:
            seen = seen[usual_rows(seen, np.sqrt(2 / blocks.size))]
            mean[kind] = seen.sum(axis=0) / (len(seen) + 1)
        elif kind == SENSOR:
            variance[kind] += np.sum(seen**2, axis=0) / (len(seen) + 1)
            continue
        if len(seen):
            own = _upper_variance(np.mean((seen - mean[kind]) ** 2, axis=0), 2 / blocks.size, len(seen))
            variance[kind] = (variance[kind] + len(seen) * own) / (len(seen) + 1)
    return mean, variance + mean**2
