"""Each failure mode's direction in the sensors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.constants import ENOUGH_ENGINES, RARE, UNLEARNED_SCATTER, UNLIKELY
from refmodel.data.indicators.effects import Effects
from refmodel.data.indicators.wear import Wear
from refmodel.data.timeline import Timeline
from refmodel.models.reference import SCATTER_DIRECTIONS
from refmodel.models.storage.arrays import Array
from refmodel.names import key, single_faults


@dataclass(frozen=True)
class Signatures:
    """Vectors are in units of each sensor's noise. Scatter is relative: a fault twice the size strays twice as far."""

    names: tuple[str, ...]
    mean: Array  # Modes x sensors: the drift at size 1. Zero for a mode that moves no sensor.
    scatter: Array  # Modes x SCATTER_DIRECTIONS x sensors: the main ways in which single faults stray from it.
    tolerance: Array  # Modes: the scatter in all other directions together.
    rate: Array  # Modes: the chance of beginning on a flight.
    abrupt: float  # The share of faults that begin with a jump.
    at_start: Array  # Modes: the chance of being present on an engine's first flight.
    engines: Array  # Modes: how many each was learned from.
    signs_only: tuple[int, ...] = ()  # The modes for which only the sign of each sensor's change is known.

    @cached_property
    def length(self) -> np.ndarray:
        return np.linalg.norm(self.mean, axis=1)

    @cached_property
    def direction(self) -> np.ndarray:
        """Modes x sensors, of unit length."""
        return self.mean / np.maximum(self.length, 1e-12)[:, None]

    @property
    def unknown_rate(self) -> float:
        """The chance on any flight that a fault begins which no signature describes."""
        return max(RARE, UNLIKELY * float(self.rate.sum()))

    @staticmethod
    def none(sensors: int) -> "Signatures":
        nothing = np.zeros(0)
        scatter = np.zeros((0, SCATTER_DIRECTIONS, sensors))
        return Signatures((), np.zeros((0, sensors)), scatter, nothing, nothing, 0.5, nothing, nothing)

    @staticmethod
    def fit(fleet: Fleet, residuals: np.ndarray, wear: Wear) -> "Signatures":
        """From the labelled faults. One engine per mode is enough."""
        modes, sensors = len(fleet.faults), residuals.shape[1]
        effects = Effects.of(fleet, residuals, wear)
        # A class such as `hpt+lpt` is left to the signatures of its faults, unless enough engines show its own.
        seen = {key(fleet.faults[mode]) for mode in effects.mode.tolist()}
        rare = np.flatnonzero(np.bincount(effects.mode[effects.last], minlength=modes) < ENOUGH_ENGINES)
        pairs = [at for at in rare if {*map(key, single_faults(fleet.faults[at]))} <= seen - {key(fleet.faults[at])}]
        effects = effects.take(~np.isin(effects.mode, pairs)).without_mislabelled()
        mean, scatter = np.zeros((modes, sensors)), np.zeros((modes, SCATTER_DIRECTIONS, sensors))
        engines, left = np.zeros(modes, int), np.zeros(modes)
        for mode in np.unique(effects.mode):
            own = effects.take(effects.mode == mode)
            engines[mode] = count = len(np.unique(own.episode))
            direction = own.direction()
            mean[mode] = direction * np.median(own.length[own.last])
            strays = own.unit - np.outer(own.unit @ direction, direction)
            _, spread, ways = np.linalg.svd(
                strays * np.sqrt(own.weight / own.weight.sum())[:, None], full_matrices=False
            )
            # A few engines may be alike by chance, so the default counts as one more. The signature is itself
            # uncertain, which adds as much again as one engine in `count`.
            variance = (spread**2 + UNLEARNED_SCATTER**2 / count) * (count + 1) / count
            kept = min(SCATTER_DIRECTIONS, count - 1, len(ways))
            scatter[mode, :kept] = ways[:kept] * np.sqrt(variance[:kept, None])
            # What those directions leave is counted twice: once in the fault, and once in the signature. Part of it
            # is the noise of measuring each engine, which averages out of the signature once there are more than two.
            noise = np.average(own.variance / own.length**2, weights=own.weight) * (1 - (kept + 1) / sensors)
            left[mode] = 2 * max(np.sum(spread[kept:] ** 2) - noise * (1 - 2 / count), 0) * (count - 1)
        # Each mode's own estimate is drawn towards that of all, and that towards the default, by one engine's worth.
        freedom = (engines - 1).clip(0)
        pooled = (left.sum() + UNLEARNED_SCATTER**2) / (freedom.sum() + 1)
        tolerance = np.sqrt((left + pooled) / (freedom + 1))
        onsets = np.bincount(effects.mode[effects.last], minlength=modes)
        rate = onsets / (np.sum(fleet.labels == 0) + onsets.sum() + 1)
        abrupt = (np.sum(effects.sudden[effects.last]) + 1) / (onsets.sum() + 2)
        at_start = share_at_start(fleet.labels, modes + 1, fleet.lives())[1:] * (onsets > 0)
        return Signatures(fleet.faults, mean, scatter, tolerance, rate, abrupt, at_start, engines)


def share_at_start(labels: np.ndarray, classes: int, lives: Timeline) -> np.ndarray:
    """Classes: the share of engines that start in each."""
    firsts = labels[lives.starts]
    faulty = max(UNLIKELY, np.sum(firsts > 0) / (np.sum(firsts >= 0) + 1))
    seen = np.bincount(labels[labels >= 0], minlength=classes)[1:] > 0
    return np.concatenate([[1 - faulty], faulty * seen / max(seen.sum(), 1)])


def names_by_sensors(centres: np.ndarray, sensors: tuple[str, ...]) -> list[str]:
    """Each mode by the two sensors that it moves most, and most unlike the other modes."""
    names: list[str] = []
    for centre in centres:
        others = (centres.sum(axis=0) - centre) / max(len(centres) - 1, 1)
        marked = np.argsort(-centre * (centre - others), kind="stable")[:2]
        name = "_".join(f"{sensors[at]}_{'up' if centre[at] > 0 else 'down'}" for at in marked)
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    return names


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
