"""What a reasoner concludes about each flight. This is the value handed to prognostics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

UNKNOWN = "unknown"
Texts = Callable[[np.ndarray], list[str]]


@dataclass(frozen=True)
class Progress:
    """How far each class has come. Arrays are flights x classes, and mean nothing for an absent one."""

    size: np.ndarray  # As a multiple of its signature.
    growth: np.ndarray  # Of the size, per flight.
    onsets: np.ndarray  # The cycle or date on which it began.
    tracked: tuple[int, ...]  # The classes that have a size.


@dataclass(frozen=True)
class Diagnosis:
    """Arrays have one entry per flight. Words are made on request, for the flights that are shown."""

    classes: tuple[str, ...]  # The healthy one, if there is one, comes first.
    probabilities: np.ndarray  # Flights x classes. With several faults at once they add up to more than 1.
    verdict: np.ndarray  # Position in `answers`.
    since: np.ndarray  # The flight from which the verdict has held.
    alarm: np.ndarray  # What an alert threshold applies to.
    unexplained: np.ndarray  # The evidence fits no class.
    evidence: Texts
    suspects: Texts | None = None
    approximate: np.ndarray | None = None
    onset: np.ndarray | None = None  # When the trouble began, whatever it was first called.
    progress: Progress | None = None
    unobserved: np.ndarray | None = None  # The engine has given no usable evidence for several flights.

    @property
    def answers(self) -> tuple[str, ...]:
        return (*self.classes, UNKNOWN)

    @property
    def unknown(self) -> np.ndarray:
        return self.verdict == len(self.classes)

    @property
    def abnormal(self) -> np.ndarray:
        """The flights on which a fault is named, or that fit no class."""
        return ((self.verdict > 0) & ~self.unknown) | self.unexplained
