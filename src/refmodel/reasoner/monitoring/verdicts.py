"""From belief to an answer for each flight, in the same way for every method."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from refmodel.data.indicators.health import Health
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.timeline import Memory, Timeline
from refmodel.models.diagnosis import Diagnosis, Progress
from refmodel.reasoner.monitoring import combinations
from refmodel.reasoner.monitoring.belief import held_since


class Diagnoser(Protocol):
    """One method of one model."""

    @property
    def healthy_label(self) -> str | None: ...

    def diagnose(self, evidence: Evidence, memory: Memory | None = None) -> Diagnosis: ...

    def alert_threshold(self, budget: float | None) -> float | None:
        """The score past which an abnormal flight alerts. None where no label means healthy."""


def verdicts(
    leading: np.ndarray, unexplained: np.ndarray, blind: np.ndarray, unknown: int, runs: Timeline
) -> np.ndarray:
    """Without evidence a fault that is held stays, but the engine is not declared healthy."""
    unjudged = runs.total("judged", ~blind) == 0
    return np.where(unexplained | (blind & ((leading == 0) | unjudged)), unknown, leading)


def answer_since(verdict: np.ndarray, probabilities: np.ndarray, stamps: np.ndarray, lives: Timeline) -> np.ndarray:
    """Two faults that take turns in the lead are still the same answer."""
    named = (probabilities[:, 1:] > 0.5) & (verdict < probabilities.shape[1])[:, None]
    answer = verdict.copy()
    several = np.flatnonzero(np.count_nonzero(named, axis=1) > 1)
    answer[several] = -(named[several] @ np.arange(1, probabilities.shape[1]) ** 2)
    return held_since(answer, stamps, lives)


def sensors_are_blind(evidence: Evidence) -> np.ndarray:
    """Flights on which a fault could not show in the readings."""
    if evidence.residuals is None:
        return np.zeros(len(evidence.fleet), bool)
    blank = np.isnan(evidence.residuals.values).all(axis=1)
    return blank | evidence.health.unobserved if evidence.health else blank


def progress(
    health: Health,
    classes: tuple[str, ...],
    tracked: Sequence[int],
    probabilities: np.ndarray,
    verdict: np.ndarray,
    lives: Timeline,
) -> Progress:
    """A first fault dates from the start of the trouble, and a later one from the change that brought it.

    `tracked` gives the class of each of the tracker's modes.
    """
    named, tracked = np.zeros(probabilities.shape, bool), list(tracked)
    named[:, tracked] = (probabilities[:, tracked] > 0.5) | (verdict[:, None] == np.array(tracked))
    before = lives.previous("named", named) == 1
    joins = named & ~before & (named & before).any(axis=1, keepdims=True)
    dated = lives.hold("later onset", np.where(joins, health.latest_onset[:, None], np.nan), named & ~before)
    onsets = np.where(np.isnan(dated), health.onset[:, None], dated)
    size, growth = np.zeros(named.shape), np.zeros(named.shape)
    size[:, tracked], growth[:, tracked] = health.faults.size.clip(0), health.faults.growth
    size, growth = (combinations.of_largest_part(classes, values * named, size * named) for values in (size, growth))
    return Progress(size, growth, np.where(named, onsets, np.nan), tuple(tracked))
