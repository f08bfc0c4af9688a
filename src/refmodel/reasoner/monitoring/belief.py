"""Faults persist: belief carries from one flight to the next."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.constants import RARE
from refmodel.data.indicators.signatures import share_at_start
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array


def transitions(labels: np.ndarray, classes: int, lives: Timeline) -> np.ndarray:
    """Counts of each class followed by each class."""
    paired = (labels[1:] >= 0) & (labels[:-1] >= 0) & ~lives.first[1:]
    cells = labels[:-1][paired].astype(int) * classes + labels[1:][paired]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


@dataclass(frozen=True)
class BeliefFilter:
    """A forward filter over the classes."""

    start: Array  # Classes: before an engine's first flight, and after a repair.
    transition: Array  # Classes x classes: from one flight to the next.

    @staticmethod
    def fit(labels: np.ndarray, shares: np.ndarray, lives: Timeline, has_nominal: bool) -> "BeliefFilter":
        # Doubtful flights hide an onset from `transitions`, so they take the label before them.
        held = np.nan_to_num(lives.hold("label", labels, labels >= 0), nan=-1).astype(int)
        counts = transitions(held, len(shares), lives) + 0.1
        # No change is impossible, so that an engine can recover even if none did in training.
        transition = np.maximum(counts / counts.sum(axis=1, keepdims=True), RARE) * (shares > 0)
        start = share_at_start(labels, len(shares), lives) if has_nominal else shares
        return BeliefFilter(start, transition / transition.sum(axis=1, keepdims=True))

    def with_rates(self, trained: np.ndarray, real: np.ndarray) -> "BeliefFilter":
        """Make changes into each class as much likelier, or rarer, as the class is in the real fleet."""
        ratio = real / np.where(trained > 0, trained, np.inf)
        odds = np.where(np.eye(len(real), dtype=bool), 1, ratio / ratio.max())
        transition = self.transition * odds
        return BeliefFilter(real, transition / transition.sum(axis=1, keepdims=True))

    def predict(self, belief: np.ndarray) -> np.ndarray:
        """Flights x classes: the belief before the next flight's evidence."""
        return belief @ self.transition

    def filter(self, log_likelihood: np.ndarray, lives: Timeline) -> np.ndarray:
        """Flights x classes: P(class | this flight and the earlier ones). Axes between the two are filtered apart."""
        likelihood = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=-1, keepdims=True), -300))
        ones = np.ones((len(self.start), 1))

        def update(belief: np.ndarray, evidence: np.ndarray) -> np.ndarray:
            weights = self.predict(belief) * evidence
            return weights / (weights @ ones)

        return lives.scan("belief", update, np.broadcast_to(self.start, likelihood.shape[1:]), likelihood)

    def news(self, posterior: np.ndarray, lives: Timeline) -> np.ndarray:
        """The log-likelihood of each flight alone, from a posterior that already holds the earlier flights."""
        before = lives.previous("posterior", posterior)
        expected = self.predict(np.where(np.isnan(before), self.start, before))
        return np.log(posterior + 1e-100) - np.log(expected + 1e-100)


def held_since(answer: np.ndarray, stamps: np.ndarray, runs: Timeline) -> np.ndarray:
    """The flight from which each flight's answer has been the same."""
    return runs.hold("since", stamps, answer != runs.previous("verdict", answer))


def fault_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities[:, 1:].sum(axis=1) + 1e-300) - np.log(probabilities[:, 0] + 1e-300)
