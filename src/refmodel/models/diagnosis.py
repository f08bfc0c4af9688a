"""What a reasoner concludes about each flight. This is the value handed to prognostics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

UNKNOWN = "unknown"
Texts = Callable[[np.ndarray], list[str]]


@dataclass(frozen=True)
class Diagnosis:
    """Arrays have one entry per flight. Words are made on request, for the flights that are shown."""

    classes: tuple[str, ...]  # The healthy one, if there is one, comes first.
    probabilities: np.ndarray  # Flights x classes.
    verdict: np.ndarray  # Position in `answers`.
    since: np.ndarray  # The flight from which the verdict has held.
    alarm: np.ndarray  # What an alert threshold applies to.
    misfit: np.ndarray  # Above 1, the evidence fits no class.
    evidence: Texts
    suspects: Texts | None = None
    approximate: np.ndarray | None = None

    @property
    def answers(self) -> tuple[str, ...]:
        return (*self.classes, UNKNOWN)

    @property
    def unknown(self) -> np.ndarray:
        return self.verdict == len(self.classes)

    @property
    def faulty(self) -> np.ndarray:
        """The flights on which a known fault is named."""
        return (self.verdict > 0) & ~self.unknown
