"""What a state remembers of the flights that it has taken, to tell one that is sent again from one that conflicts."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.constants import BLOCK
from refmodel.errors import InputError
from refmodel.names import hash_of

_FIRST, _LATEST = 4, 28  # Flights per engine. The first ones catch cycles that have begun again.
_ROUNDING = 1e-4  # As a share of a reading. Another format may keep fewer digits.
_REMEDY = (
    "If the state is wrong, remove it and give all flights. Give a rebuilt engine a new name, or count on its cycles."
)


class Skipped(NamedTuple):
    resent: int = 0
    late: int = 0  # Never seen, but older than the engine's last.

    def __add__(self, other: "Skipped") -> "Skipped":  # type: ignore[override]
        return Skipped(self.resent + other.resent, self.late + other.late)


class SeenFlights(NamedTuple):
    """Both are engines x (the first few flights, the latest ones), in order. NaN pads them."""

    stamps: np.ndarray
    checksums: np.ndarray

    @staticmethod
    def recalled(arrays: Mapping[str, np.ndarray], slots: np.ndarray) -> "SeenFlights":
        """`slots` has each engine's row in the state, or -1."""
        nothing = np.full((len(slots), _FIRST + _LATEST), np.nan)
        return SeenFlights(
            *(
                np.where(slots[:, None] >= 0, arrays[name][slots], nothing) if name in arrays else nothing
                for name in NAMES
            )
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(zip(NAMES, self, strict=True))

    def after(self, fresh: Fleet) -> "SeenFlights":
        engine, place = np.nonzero(~np.isnan(self.stamps))
        every = np.append(engine, fresh.engine)
        order = np.argsort(every, kind="stable")
        counts = np.bincount(every)
        position, count = (
            np.arange(len(every)) - np.repeat(np.cumsum(counts) - counts, counts),
            np.repeat(counts, counts),
        )
        dropped = (count - _FIRST - _LATEST).clip(0)
        kept = (position < _FIRST) | (position >= _FIRST + dropped)
        column = np.where(position < _FIRST, position, position - dropped)
        result = np.full((2, *self.stamps.shape), np.nan)
        for own, old, new in zip(result, self, (fresh.stamp, _checksums(fresh)), strict=True):
            own[every[order][kept], column[kept]] = np.append(old[engine, place], new)[order][kept]
        return SeenFlights(*result)

    def check(self, fleet: Fleet, last: np.ndarray) -> Skipped:
        """Count the flights that are no later than each engine's `last`, and refuse one that conflicts."""
        rows = np.flatnonzero(fleet.stamp <= last[fleet.engine])
        if not len(rows):
            return Skipped()
        engine, stamp = fleet.engine[rows], fleet.stamp[rows]
        owner, place = np.nonzero(~np.isnan(self.stamps))
        known = pd.MultiIndex.from_arrays([owner, self.stamps[owner, place]])
        at = known.get_indexer(pd.MultiIndex.from_arrays([engine, stamp]))
        checksum = np.append(self.checksums[owner, place], np.nan)[at]

        def refuse(wrong: np.ndarray, complaint: str) -> None:
            if wrong.any():
                row = rows[wrong.argmax()]
                given, latest = (fleet.shown(own[None])[0] for own in (fleet.stamp[row], last[fleet.engine[row]]))
                flight = f"engine {fleet.units[fleet.engine[row]]}, {fleet.roles.cycle} {given}"
                raise InputError(f"{flight} {complaint.format(last=latest)}. {_REMEDY}", fleet.source)

        refuse(np.abs(_checksums(fleet)[rows] - checksum) > _ROUNDING, "has other readings than the state took for it")
        all_older = fleet.stamp[fleet.engines.ends] < self.stamps[:, 0]
        refuse(all_older[engine], "comes before every flight that the state has, of which the last is {last}")
        # A mistyped cycle lies far ahead of the flight before it, and would hide every flight up to there.
        earlier = np.where(self.stamps < last[:, None], self.stamps, np.nan)
        usual = pd.DataFrame(np.diff(earlier, axis=1)).median(axis=1).fillna(fleet.cycles_per_flight()).to_numpy()
        in_gap = (at < 0) & ~(stamp <= np.fmax.reduce(earlier, axis=1)[engine]) & ~np.isnan(self.stamps[engine, 0])
        refuse(in_gap & (last[engine] - stamp > BLOCK * usual[engine]), "is new, yet the state is already at {last}")
        full = ~np.isnan(self.stamps[:, -1])
        # Between the first flights and the latest ones, a state no longer knows which it took.
        forgotten = np.isnan(self.stamps[engine, 0]) | (full[engine] & (stamp < self.stamps[engine, _FIRST]))
        late = int(np.sum((at < 0) & ~forgotten))
        return Skipped(len(rows) - late, late)


NAMES = ("seen stamps", "seen checksums")


def _checksums(fleet: Fleet) -> np.ndarray:
    """Flights: a number that rounding barely moves, and that no order of columns or empty column changes."""
    total = np.zeros(len(fleet))
    for name, column in fleet.columns().items():
        if isinstance(column, pd.Categorical):
            column = np.array([*map(hash_of, column.categories), np.nan])[column.codes] % 97
        total += (1 + hash_of(name) / 2**32) * np.nan_to_num(np.arcsinh(column)) / 2
    return total
