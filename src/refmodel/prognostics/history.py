"""A fleet as prognostics sees it: what the health tracker and the diagnosis know of each flight."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from refmodel.data.fleet import OVERHAUL, REPAIR, Fleet
from refmodel.data.indicators.constants import CONFIRMATION
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.indicators.snapshot_baselines import AnyBaseline
from refmodel.data.timeline import NEVER, Memory, Timeline
from refmodel.errors import note
from refmodel.models.reference import Threshold
from refmodel.names import find, key


@dataclass(frozen=True)
class Reading:
    """How flights become a history."""

    classes: tuple[str, ...] = ()  # Of the diagnosis.
    limits: tuple[Threshold, ...] = ()
    ending_repairs: tuple[str, ...] = ()  # What the log calls the repairs at which lives have ended.
    saw_service: bool = True  # Washes and the like. If training had none, their jumps are taken out.

    @staticmethod
    def of(fleet: Fleet, classes: tuple[str, ...], limits: tuple[Threshold, ...]) -> "Reading":
        work, ending = fleet.maintenance(fleet.engines), set()
        if fleet.rul is not None:
            renewed = np.flatnonzero((np.diff(fleet.rul) > 0) & ~fleet.engines.first[1:]) + 1
            logged = renewed[(work.done | work.in_shop)[renewed, REPAIR]]
            ending = {key(name) for name in work.repaired[logged]}
        return Reading(classes, limits, tuple(sorted(ending)), bool(work.done[:, :REPAIR].any()))


@dataclass(frozen=True)
class History:
    """Every array has a row per flight."""

    lives: Timeline
    engines: Timeline
    age: np.ndarray  # Cycles since the life began.
    cycle: np.ndarray
    regime: np.ndarray
    residuals: np.ndarray  # Flights x sensors, in units of noise, without outliers and shifted sensors.
    wear: np.ndarray  # Flights: the length of the healthy level, in the same units.
    probabilities: np.ndarray  # Flights x classes, from the diagnosis; as are the next three.
    size: np.ndarray  # If the fault is present. 0 for a class without a signature.
    growth: np.ndarray
    along: np.ndarray  # The residuals less usual wear, along each signature, in sizes. They are noisy, but do not lag.
    since_onset: np.ndarray  # Cycles or days.
    watched: np.ndarray  # Flights x limits: each indicator,
    passed: np.ndarray  # and whether it is past its limit.
    rul: np.ndarray  # NaN where unknown.
    labels: np.ndarray

    @staticmethod
    def of(
        evidence: Evidence,
        probabilities: np.ndarray,
        reading: Reading,
        baseline: AnyBaseline | None,
        memory: Memory | None = None,
    ) -> "History":
        """With a `baseline`, the residuals are measured against that in place of the tracker's."""
        fleet, health = evidence.fleet, evidence.health
        engines = Timeline(fleet.engine, None, memory, "engine")
        size, growth, along = (np.zeros(probabilities.shape) for _ in range(3))
        regime, residuals = np.zeros(len(fleet), int), np.zeros((len(fleet), 0))
        wear, since_onset = np.zeros(len(fleet)), np.zeros(len(fleet))
        if health and (model := evidence.indicators.health):
            unserviced = health.corrected - _service_jumps(fleet, health.wear, engines)
            regime, residuals = health.residuals.regime, health.corrected if reading.saw_service else unserviced
            wear = np.linalg.norm(health.wear, axis=1)
            since_onset = np.where(health.changed > 0.5, fleet.stamp - health.onset, 0)
            usual_wear = np.outer(model.wear.flights_in(fleet.cycle), model.wear.rate)
            in_axes, level = model.signatures.mean @ model.wear.to_axes, unserviced @ model.wear.to_axes - usual_wear
            for at, name in enumerate(model.signatures.names):
                if (own := find(name, reading.classes)) and in_axes[at].any():
                    label = reading.classes.index(own)
                    size[:, label], growth[:, label] = health.faults.size[:, at], health.faults.growth[:, at]
                    along[:, label] = level @ in_axes[at] / (in_axes[at] @ in_axes[at])
        if baseline:
            cleaned = evidence.cleaned()
            measured = baseline.residuals(cleaned.conditions, cleaned.sensors)
            regime, residuals = measured.regime, measured.values
        if reading.ending_repairs and fleet.last_event is None:
            note("This model's lives end at repairs. Give the log with --events, or engines will look too old.")
        lives, age = _lives(fleet, reading.ending_repairs, engines, memory)
        rul = np.full(len(fleet), np.nan) if fleet.rul is None else fleet.rul
        known = probabilities, size, growth, along, since_onset, *evidence.watched(reading.limits)
        return History(lives, engines, age, fleet.cycle, regime, residuals, wear, *known, rul, fleet.labels)

    def take(self, kept: np.ndarray) -> "History":
        parts: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        parts = {n: Timeline(own.run[kept]) if isinstance(own, Timeline) else own[kept] for n, own in parts.items()}
        return History(**parts)

    @property
    def seen(self) -> np.ndarray:
        """The flights that have any usable reading."""
        return ~np.isnan(self.residuals).all(axis=1)

    @property
    def faulty(self) -> np.ndarray:
        return self.probabilities[:, 0] < 0.5

    @property
    def life(self) -> np.ndarray:
        """Each run's age at failure; NaN if it is not known."""
        return np.fmax.reduceat(self.age + self.rul, self.lives.starts)

    def targets(self, horizon: float) -> tuple[np.ndarray, np.ndarray]:
        """Remaining life, and each flight's weight in training.

        A flight of an engine still in service counts only if the engine has since outlived the horizon.
        Dropping the others would make lives look short, so the rest are weighted by the inverse of the
        Kaplan-Meier probability of having been followed for that long.
        """
        followed = self.age[self.lives.ends][self.lives.run] - self.age
        remaining = self.life[self.lives.run] - self.age
        remaining = np.where(np.isnan(self.rul), remaining, self.rul)
        lost = np.isnan(remaining) & (followed < horizon)
        remaining = np.where(np.isnan(remaining), np.where(lost, followed, np.inf), remaining)
        time = np.minimum(remaining, horizon)
        order = np.lexsort((lost, time))
        still_followed = np.empty(len(time))
        still_followed[order] = np.cumprod(1 - lost[order] / np.arange(len(time), 0, -1))
        return remaining, np.where(lost, 0, 1 / still_followed.clip(0.1))


def _service_jumps(fleet: Fleet, wear: np.ndarray, engines: Timeline) -> np.ndarray:
    """Flights x sensors: how far washes, swaps and new sensors have moved the level so far."""
    work = fleet.maintenance(engines)
    flown = engines.total("flown", np.ones(len(fleet)))
    settling = (
        flown - engines.hold("serviced", flown, (work.done | work.in_shop)[:, :REPAIR].any(axis=1)) < CONFIRMATION
    )
    return engines.total("jumps", np.nan_to_num(wear - engines.previous("wear", wear)) * settling[:, None])


def _lives(
    fleet: Fleet, ending: tuple[str, ...], engines: Timeline, memory: Memory | None
) -> tuple[Timeline, np.ndarray]:
    """Where lives end at some kind of repair, the next starts there, part-worn, and other repairs do not count."""
    if not ending:
        return fleet.lives(memory), fleet.age(memory)
    work = fleet.maintenance(engines)
    marks = (
        np.full((len(fleet), 2), NEVER)
        if fleet.last_event is None
        else fleet.last_event[:, [REPAIR, OVERHAUL]].round(4)
    )
    names, name = np.unique(work.repaired.astype(str), return_inverse=True)
    marks[~np.array([key(own) in ("", *ending) for own in names])[name], 0] = NEVER
    ended = np.fmax(*engines.hold("ended", marks, marks > NEVER).T)
    lives = Timeline(fleet.engine, np.nan_to_num(ended, nan=NEVER), memory, "life")
    # A log by cycle dates a life even if the record begins after its start.
    begun = np.where(np.isnan(ended), np.minimum(fleet.cycle, 1), ended if fleet.day is None else fleet.cycle) - 1
    return lives, fleet.cycle - lives.hold("born", begun, np.isnan(lives.previous("cycle", fleet.cycle)))
