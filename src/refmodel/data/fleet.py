"""A checked flight table: one row per flight, in order of engine and cycle."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.columns import Column, as_numbers
from refmodel.data.io import dates
from refmodel.data.timeline import NEVER, Memory, Timeline
from refmodel.errors import InputError, located
from refmodel.models.roles import Roles
from refmodel.names import choose, key

UNLABELLED = -1
EVENT_KINDS = ("wash", "swap", "sensor", "repair", "overhaul")
WASH, SWAP, SENSOR, REPAIR, OVERHAUL = range(len(EVENT_KINDS))


@dataclass(frozen=True)
class Maintenance:
    """The log as each flight meets it."""

    done: np.ndarray  # Flights x EVENT_KINDS: the first flight that surely follows such work.
    in_shop: np.ndarray  # Flights x EVENT_KINDS: such work is logged with this flight, before or after it.
    repaired: np.ndarray  # Flights: the faults that the latest repair names, joined by "+". Empty if it names none.


@dataclass(frozen=True)
class Fleet:
    """Every array but `units` has one entry per flight."""

    source: str
    roles: Roles
    units: tuple[str, ...]
    engine: np.ndarray  # Position in `units`.
    cycle: np.ndarray
    row: np.ndarray  # In the file, for messages.
    conditions: np.ndarray  # Flights x conditions.
    sensors: np.ndarray  # Flights x sensors. NaN where a reading is missing.
    categories: dict[str, pd.Categorical]
    labels: np.ndarray  # Position in `classes`, or UNLABELLED.
    classes: tuple[str, ...] = ()  # The healthy label comes first.
    day: np.ndarray | None = None  # Since 1970, in local time. NaN for a flight without a date.
    zone: np.ndarray | None = None  # The days by which local time is ahead of UTC, if the table says.
    dated: bool = False  # Flights are ordered by date, and `cycle` merely counts them.
    rul: np.ndarray | None = None  # NaN where the engine is still in service.
    last_event: np.ndarray | None = None  # Flights x EVENT_KINDS. Rises at each event of that kind.
    in_shop: np.ndarray | None = None  # These two are as in `Maintenance`.
    repaired: np.ndarray | None = None
    removal: np.ndarray | None = None  # The class found in the shop after this flight, or UNLABELLED.
    simulated: bool = False
    model_labelled: bool = False

    def __len__(self) -> int:
        return len(self.engine)

    def __repr__(self) -> str:
        return f"<Fleet of {len(self.units):,} engines and {len(self):,} flights from {self.source}>"

    @property
    def healthy(self) -> np.ndarray:
        """The flights that a baseline is fitted to: all of them, when no label means healthy."""
        return self.labels == 0 if self.roles.nominal is not None else np.ones(len(self), bool)

    @property
    def tracked(self) -> bool:
        """Whether rows are flights of engines, rather than independent."""
        return self.roles.unit is not None

    @cached_property
    def engines(self) -> Timeline:
        return Timeline(self.engine)

    def spans(self, memory: Memory | None = None) -> Timeline:
        """Runs of flights with no maintenance in between."""
        return Timeline(self.engine, self._latest(WASH), memory, "span")

    def lives(self, memory: Memory | None = None) -> Timeline:
        """Runs of flights with no repair or overhaul in between."""
        return Timeline(self.engine, self._latest(REPAIR), memory, "life")

    def _latest(self, first_kind: int) -> np.ndarray | None:
        """The last event of this kind or a heavier one."""
        return None if self.last_event is None else self.last_event[:, first_kind:].max(axis=1)

    def maintenance(self, engines: Timeline) -> Maintenance:
        shape = len(self), len(EVENT_KINDS)
        in_shop = np.zeros(shape, bool) if self.in_shop is None else self.in_shop
        repaired = np.full(len(self), "", object) if self.repaired is None else self.repaired
        if self.last_event is None and engines.memory is None:
            return Maintenance(in_shop, in_shop, repaired)
        logged = engines.rises("last event", np.full(shape, NEVER) if self.last_event is None else self.last_event)
        return Maintenance((logged | (engines.previous("in shop", in_shop) == 1)) & ~in_shop, in_shop, repaired)

    def age(self, memory: Memory | None = None) -> np.ndarray:
        """Cycles since new, or since the last overhaul."""
        overhauls = Timeline(self.engine, self._latest(OVERHAUL), memory, "overhaul")
        overhauled = np.zeros(len(self), bool) if self.last_event is None else self.last_event[:, OVERHAUL] > NEVER
        begun = np.isnan(overhauls.previous("cycle", self.cycle))
        before = Timeline(self.engine, None, memory, "flown").previous("cycle", self.cycle)
        born = np.where(overhauled & ~np.isnan(before), self.cycle - 1, np.minimum(self.cycle - 1, 0))
        return self.cycle - overhauls.hold("born", born, begun)

    @property
    def stamp(self) -> np.ndarray:
        """What orders the flights: the date or the cycle."""
        if not self.dated or self.day is None:
            return self.cycle
        return self.day if self.zone is None else dates.in_utc(self.day, self.zone)

    def shown(self, stamps: np.ndarray) -> np.ndarray:
        """Stamps as the user wrote them."""
        if self.dated:
            return dates.as_text(stamps)
        return stamps if (stamps % 1).any() else stamps.astype(np.int64)

    def shown_if_any(self, stamps: np.ndarray) -> np.ndarray:
        """Stamps with gaps: dates with empty text for NaN, or cycles as they are."""
        return dates.as_text(stamps) if self.dated else stamps

    def columns(self) -> dict[str, Column]:
        """Conditions and features as they stand."""
        numeric = zip(self.roles.conditions + self.roles.sensors, [*self.conditions.T, *self.sensors.T], strict=True)
        return {**dict(numeric), **self.categories}

    def take(self, kept: np.ndarray | slice) -> "Fleet":
        """The flights in a mask or slice. Engines left without any are dropped."""
        rows = kept if isinstance(kept, slice) else np.flatnonzero(kept)
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        changes: dict[str, Any] = {n: a[rows] for n, a in arrays.items() if isinstance(a, np.ndarray)}
        first = np.diff(changes["engine"], prepend=-1) != 0
        changes["units"] = tuple(self.units[engine] for engine in changes["engine"][first].tolist())
        changes["engine"] = np.cumsum(first) - 1
        return replace(self, categories={name: c[rows] for name, c in self.categories.items()}, **changes)

    def with_features(self, names: tuple[str, ...]) -> "Fleet":
        sensors, categories = (
            tuple(n for n in own if n in names) for own in (self.roles.sensors, self.roles.categories)
        )
        return self.aligned(replace(self.roles, sensors=sensors, categories=categories))

    def aligned(self, roles: Roles) -> "Fleet":
        """The same flights with the columns of a model's roles, in its order."""
        evidence = (roles.conditions, roles.sensors, roles.categories)
        if evidence == (self.roles.conditions, self.roles.sensors, self.roles.categories):
            return self
        columns = self.columns()
        with located(self.source):
            found = {name: columns[choose(name, columns, "column")] for names in evidence for name in names}
        conditions, sensors = (
            np.array([as_numbers(name, found[name]) for name in names]).reshape(len(names), len(self)).T
            for names in evidence[:2]
        )
        own = replace(self.roles, conditions=roles.conditions, sensors=roles.sensors, categories=roles.categories)
        categories = {name: pd.Categorical(found[name]) for name in roles.categories}
        return replace(self, roles=own, conditions=conditions, sensors=sensors, categories=categories)

    @property
    def faults(self) -> tuple[str, ...]:
        """The classes that can be set against the healthy one."""
        if self.roles.nominal is None:
            raise InputError("a single fault is set against the healthy label, and there is none. See --nominal.")
        return self.classes[1:]

    def cycles_per_flight(self) -> float:
        """The usual step of the cycle column."""
        steps = np.diff(self.cycle)[~self.engines.first[1:]]
        return float(np.median(steps)) if len(steps) else 1.0

    def faults_last(self) -> bool:
        """Whether a labelled fault mostly stays from one flight to the next."""
        earlier, later = self.labels[:-1], self.labels[1:]
        after_a_fault = (earlier > 0) & (later >= 0) & ~self.lives().first[1:]
        return bool(np.sum(after_a_fault & (later != earlier)) <= after_a_fault.sum() / 3)

    def against_nominal(self, fault: str) -> "Fleet":
        """Without the flights of other faults."""
        recoded = self.with_classes((self.classes[0], fault))
        return recoded.take((recoded.labels >= 0) | (self.labels < 0))

    def with_classes(self, classes: tuple[str, ...]) -> "Fleet":
        """The same flights, coded by other classes. A label outside them becomes no label."""
        position = {key(name): at for at, name in enumerate(classes)}
        recode = np.array([*(position.get(key(name), UNLABELLED) for name in self.classes), UNLABELLED], np.int16)
        removal = None if self.removal is None else recode[self.removal]
        return replace(self, labels=recode[self.labels], classes=classes, removal=removal)
