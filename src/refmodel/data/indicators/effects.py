"""How far each labelled fault moved its engine, from which signatures are learned."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.constants import BLOCK, UNLEARNED_SCATTER
from refmodel.data.indicators.robust import known_median, outlier_limit
from refmodel.data.indicators.wear import Wear


@dataclass(frozen=True)
class Effects:
    """How far each labelled fault moved its engine, at a few stages of its growth. One row per stage."""

    mode: np.ndarray
    episode: np.ndarray  # One engine's time with one fault.
    drift: np.ndarray  # Rows x sensors.
    variance: np.ndarray  # Of the measurement, summed over the sensors.
    sudden: np.ndarray  # The fault was plain from its first flights.
    last: np.ndarray  # The stage at which the episode ended.

    @staticmethod
    def of(fleet: Fleet, residuals: np.ndarray, wear: Wear) -> "Effects":
        lives, rows = fleet.lives(), []
        usable = ~np.isnan(residuals).all(axis=1)
        for life in np.unique(lives.run[fleet.labels > 0]).tolist():
            flights = np.arange(lives.starts[life], lives.ends[life] + 1)
            flights = flights[usable[flights]]
            for label in np.unique(fleet.labels[flights]):
                if label > 0:
                    faulty = flights[fleet.labels[flights] == label]
                    before = flights[(fleet.labels[flights] == 0) & (flights < faulty[0])][-2 * BLOCK :]
                    stages = _stages(residuals, fleet.cycle, before, faulty, wear)
                    ((first, variance),) = _stages(residuals, fleet.cycle, before, faulty[:2], wear)
                    sudden = first @ first / variance * len(first) > outlier_limit(len(first))
                    rows += [(label - 1, faulty[0], *stage, sudden, not at) for at, stage in enumerate(stages)]
        if not rows:
            nothing = np.zeros(0, int)
            return Effects(nothing, nothing, np.zeros((0, residuals.shape[1])), np.zeros(0), *np.zeros((2, 0), bool))
        return Effects(*map(np.array, zip(*rows, strict=True)))

    def take(self, kept: np.ndarray) -> "Effects":
        return Effects(
            *(column[kept] for column in (self.mode, self.episode, self.drift, self.variance, self.sudden, self.last))
        )

    @property
    def length(self) -> np.ndarray:
        return np.maximum(np.linalg.norm(self.drift, axis=1), 1e-12)

    @property
    def unit(self) -> np.ndarray:
        return self.drift / self.length[:, None]

    @property
    def weight(self) -> np.ndarray:
        """The precision of each row's direction."""
        return 1 / (self.variance / self.length**2 + UNLEARNED_SCATTER**2)

    def direction(self) -> np.ndarray:
        total = self.weight @ self.unit
        return total / max(np.linalg.norm(total), 1e-12)

    def without_mislabelled(self) -> "Effects":
        """Without the episodes that moved nothing, or that look more like another mode than their own."""
        modes, own = np.unique(self.mode, return_inverse=True)
        if not len(modes):
            return self
        likeness = self.unit @ np.array([self.take(self.mode == mode).direction() for mode in modes]).T
        sensors = self.drift.shape[1]
        moved = sensors * self.length**2 / self.variance > outlier_limit(sensors)
        foreign = (likeness.argmax(axis=1) != own) & (likeness.max(axis=1) > 1 - UNLEARNED_SCATTER**2)
        sound = np.isin(self.episode, self.episode[self.last & moved & ~foreign])
        # Where such episodes are the rule for a mode, they are no mistakes.
        usual = np.bincount(own, sound) > np.bincount(own) / 2
        return self.take(sound | ~usual[own])


def _stages(
    residuals: np.ndarray, cycle: np.ndarray, before: np.ndarray, faulty: np.ndarray, wear: Wear
) -> list[tuple[np.ndarray, float]]:
    """The drift and its variance in each of the last three sixths of an episode, the latest first.

    They are measured from the healthy flights `before`, or without any from the fleet's level.
    """
    level, level_variance = np.zeros(residuals.shape[1]), wear.level_variance
    if len(before):
        level, level_variance = _level(residuals[before], wear), np.full(len(level), 1 / len(before))
    stages = []
    for rows in np.array_split(faulty[::-1], min(6, len(faulty) // 3 + 1))[:3]:
        elapsed = (cycle[rows].mean() - cycle[before].mean()) / wear.cycles_per_flight if len(before) else 0
        variance = level_variance + 1 / len(rows) + wear.rate_variance * elapsed**2 + wear.walk_variance * elapsed
        stages.append(
            (
                (_level(residuals[rows], wear) - level - wear.rate * elapsed) @ wear.from_axes,
                float(np.sum(variance @ wear.from_axes**2)),
            )
        )
    return stages


def _level(residuals: np.ndarray, wear: Wear) -> np.ndarray:
    """Axes: the mean of the nearer flights. A median per sensor would break the ties between sensors."""
    median = np.nan_to_num(known_median(residuals))
    errors = np.nan_to_num(residuals - median)
    distance = np.sum((errors @ wear.to_axes) ** 2, axis=1)
    near = distance <= max(outlier_limit(len(median)), 4 * np.median(distance))
    return (median + errors[near].mean(axis=0)) @ wear.to_axes
