"""Running quantities over each engine's flights. A row's value depends on that row and earlier ones alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

NEVER = -1e18  # The time of an event that has not happened. It is finite, so that differences stay numbers.
_PIECE = 512  # Rows of a long run that are filtered side by side with the other pieces.


@dataclass
class Memory:
    """Each running quantity's last value per engine, so that new flights need no old ones."""

    before: dict[str, np.ndarray] = field(default_factory=dict)
    known: np.ndarray | None = None  # The engines that `before` has values for.
    after: dict[str, np.ndarray] = field(default_factory=dict)


class Timeline:
    """Rows in order, in runs. A run is an engine, or the part of one between two maintenance events."""

    def __init__(
        self, engine: np.ndarray, era: np.ndarray | None = None, memory: Memory | None = None, name: str = ""
    ) -> None:
        """A new run starts with each engine, and wherever `era` rises."""
        self.engine, self.memory, self.name = engine, memory, name
        self.first = np.diff(engine, prepend=-1) != 0
        self._engine_starts = np.flatnonzero(self.first)
        self._resumed = np.zeros(len(self._engine_starts), bool)
        if memory is not None and memory.known is not None:
            self._resumed = memory.known[engine[self._engine_starts]]
        if memory is not None:
            era = np.full(len(engine), NEVER) if era is None else era
            if memory.known is not None and self._resumed.any() and f"{name}.era" in memory.before:
                earlier = memory.before[f"{name}.era"][engine]
                self._resumed &= (era <= earlier)[self._engine_starts]
                era = np.where(memory.known[engine], np.maximum(era, earlier), era)
            self.keep_last("era", era)
        if era is not None:
            self.first[1:] |= era[1:] > era[:-1]
        self.starts = np.flatnonzero(self.first)
        self.lengths = np.diff(self.starts, append=len(engine))

    @cached_property
    def run(self) -> np.ndarray:
        return np.cumsum(self.first) - 1

    @cached_property
    def position(self) -> np.ndarray:
        """Rows since the run's start in this table."""
        return np.arange(len(self.first)) - self.starts[self.run]

    @property
    def ends(self) -> np.ndarray:
        return self.starts + self.lengths - 1

    def at(self, rows: np.ndarray) -> "Timeline":
        """The timeline of some rows, which must include the last of every run."""
        return Timeline(self.engine[rows], self.run[rows], None, self.name)._sharing(self)

    def _sharing(self, whole: "Timeline") -> "Timeline":
        self.memory, self._resumed = whole.memory, whole._resumed
        return self

    def total(self, name: str, values: np.ndarray) -> np.ndarray:
        """Running sums. Each run is summed apart, so that no engine's rounding touches another's."""
        flat = np.array(values, dtype=float).reshape(len(values), -1)
        flat[self.starts] += self.initial(name, np.zeros(flat.shape[1]))
        if len(flat) > 30 * len(self.starts):
            for start, length in zip(self.starts.tolist(), self.lengths.tolist(), strict=True):
                np.cumsum(flat[start : start + length], axis=0, out=flat[start : start + length])
        elif flat.size:
            flat = pd.DataFrame(flat, copy=False).groupby(self.run, sort=False).cumsum().to_numpy(copy=True)
        return self.keep_last(name, flat).reshape(values.shape)

    def previous(self, name: str, values: np.ndarray) -> np.ndarray:
        """The row before; NaN at the start of a run."""
        shifted = np.roll(values.astype(float, copy=False), 1, axis=0)
        shifted[self.starts] = self.initial(name, np.full(values.shape[1:], np.nan))
        self.keep_last(name, values.astype(float, copy=False))
        return shifted

    def rises(self, name: str, values: np.ndarray) -> np.ndarray:
        """Where values that never fall within a run are higher than on any earlier row."""
        values = np.fmax(values, self.initial(name, np.full(values.shape[1:], np.nan))[self.run])
        return values > self.previous(name, values)

    def hold(self, name: str, values: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        """The latest value marked fresh; NaN before there is one."""
        held = np.array(values, dtype=float)
        shape = (-1,) + (1,) * (held.ndim - 1)
        initial = self.initial(name, np.full(held.shape[1:], np.nan))
        held[self.starts] = np.where(fresh[self.starts], held[self.starts], initial)
        latest = np.arange(len(held)).reshape(shape) * (fresh | self.first.reshape(shape))
        return self.keep_last(name, np.take_along_axis(held, np.maximum.accumulate(latest), axis=0))

    def streak(self, name: str, true: np.ndarray) -> np.ndarray:
        """How many rows in a row, up to this one, are true. Takes rows x columns."""
        streaks = np.zeros(true.shape, np.int32)
        column, row = np.nonzero(true.T)
        begins = (np.diff(row, prepend=-2) != 1) | (np.diff(column, prepend=-1) != 0) | self.first[row]
        carried = self.initial(name, np.zeros(true.shape[1]))[self.run[row], column] * self.first[row]
        begin = np.maximum.accumulate(np.arange(len(row)) * begins)
        streaks[row, column] = np.arange(len(row)) - begin + 1 + carried[begin]
        return self.keep_last(name, streaks)

    def smooth(self, name: str, values: np.ndarray, weight: float) -> np.ndarray:
        """An exponential average that starts from zero."""
        zero = np.zeros(values.shape[1:])
        return self.scan(name, lambda level, new: level + weight * (new - level), zero, values)

    def scan(
        self,
        name: str,
        step: Callable[[np.ndarray, np.ndarray], np.ndarray],
        start: np.ndarray,
        values: np.ndarray,
    ) -> np.ndarray:
        """state = step(state, row), for all runs side by side.

        Long runs are cut into pieces that also go side by side, and are redone until each starts where the
        one before ended. A filter soon forgets its start, so that takes a few rounds.
        """
        cut = self.lengths.max() > 8 * _PIECE and len(self.starts) < 200
        starts = np.flatnonzero(self.position % _PIECE == 0) if cut else self.starts
        lengths = np.diff(starts, append=len(values))
        joined = np.flatnonzero(~self.first[starts])
        initial = self.initial(name, start)[self.run[starts]]
        states = np.empty((len(values), *start.shape))
        due = np.arange(len(starts))
        while len(due):
            due = due[np.argsort(-lengths[due], kind="stable")]
            state, rows = initial[due], starts[due]
            alive = np.searchsorted(-lengths[due], -np.arange(lengths[due[0]]))
            for offset, count in enumerate(alive.tolist()):
                at = rows[:count] + offset
                states[at] = state = step(state[:count], values[at])
            handed = states[starts[joined] - 1]
            due = joined[(handed != initial[joined]).any(axis=tuple(range(1, handed.ndim)))]
            initial[joined] = handed
        return self.keep_last(name, states)

    def window(self, name: str, values: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
        """Rows x `length`: a quantity at each of these rows and at those before, the latest first. NaN before a run."""
        earlier = self.initial(name, np.full(length, np.nan, np.float32))

        def looking_back(rows: np.ndarray) -> np.ndarray:
            lag, position = np.arange(length), self.position[rows, None]
            remembered = earlier[self.run[rows, None], (lag - position - 1).clip(0)]
            return np.where(lag <= position, values[(rows[:, None] - lag).clip(0)], remembered).astype(np.float32)

        if self.memory is not None:
            self.keep(name, looking_back(np.append(self._engine_starts[1:], len(values)) - 1))
        return looking_back(rows)

    def side_by_side(self) -> tuple[np.ndarray, Iterator[np.ndarray]]:
        """The runs, longest first; and then the rows at each position, which belong to the first few of those runs."""
        order = np.argsort(-self.lengths, kind="stable")
        lengths, starts = self.lengths[order], self.starts[order]
        going = np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()
        return order, (starts[:count] + offset for offset, count in enumerate(going))

    def initial(self, name: str, default: np.ndarray) -> np.ndarray:
        """Each run's value before its first row: the remembered one, or else the default."""
        initial = np.tile(default, (len(self.starts),) + (1,) * default.ndim)
        if self.memory is not None and self._resumed.any() and f"{self.name}.{name}" in self.memory.before:
            rows = self._engine_starts[self._resumed]
            initial[self.run[rows]] = self.memory.before[f"{self.name}.{name}"][self.engine[rows]]
        return initial

    def keep(self, name: str, last: np.ndarray) -> None:
        """Remember a value per engine, for `initial` to give when its next flights come."""
        if self.memory is not None:
            self.memory.after[f"{self.name}.{name}"] = last

    def keep_last(self, name: str, values: np.ndarray) -> np.ndarray:
        """Remember each engine's last row of these values, and return them."""
        if self.memory is not None:
            self.keep(name, values[np.append(self._engine_starts[1:], len(values)) - 1])
        return values
