"""Faults persist: belief carries from one flight to the next."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.drift import share_at_start
from refmodel.data.timeline import Timeline
from refmodel.models.storage.arrays import Array

TEMPERING = 2.0  # Successive flights share errors, so each counts for half.
_LEAST_CHANGE = 1e-4  # Per flight, so that an engine can recover even if none did in training.


def transitions(labels: np.ndarray, classes: int, spans: Timeline) -> np.ndarray:
    """Counts of each class followed by each class."""
    paired = (labels[1:] >= 0) & (labels[:-1] >= 0) & ~spans.first[1:]
    cells = labels[:-1][paired].astype(int) * classes + labels[1:][paired]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


@dataclass(frozen=True)
class Persistence:
    start: Array
    transition: Array

    @staticmethod
    def fit(labels: np.ndarray, shares: np.ndarray, spans: Timeline, has_nominal: bool) -> "Persistence":
        # Doubtful flights hide an onset from `transitions`, so they take the label before them.
        held = np.nan_to_num(spans.hold("label", labels, labels >= 0), nan=-1).astype(int)
        counts = transitions(held, len(shares), spans) + 0.1
        transition = np.maximum(counts / counts.sum(axis=1, keepdims=True), _LEAST_CHANGE) * (shares > 0)
        start = share_at_start(labels, len(shares), spans) if has_nominal else shares
        return Persistence(start, transition / transition.sum(axis=1, keepdims=True))

    def with_rates(self, trained: np.ndarray, real: np.ndarray) -> "Persistence":
        """Make changes into each class as much likelier, or rarer, as the class is in the real fleet."""
        ratio = real / np.where(trained > 0, trained, np.inf)
        odds = np.where(np.eye(len(real), dtype=bool), 1, ratio / ratio.max())
        transition = self.transition * odds
        return Persistence(real, transition / transition.sum(axis=1, keepdims=True))

    def filter(self, log_likelihood: np.ndarray, spans: Timeline) -> np.ndarray:
        """The forward filter: P(class | this flight and the earlier ones)."""
        centred = log_likelihood - log_likelihood.max(axis=1, keepdims=True)
        likelihood = np.exp(np.maximum(centred / TEMPERING, -300))
        ones = np.ones((len(self.start), 1))

        def step(belief: np.ndarray, evidence: np.ndarray) -> np.ndarray:
            weights = (belief @ self.transition) * evidence
            return weights / (weights @ ones)

        return spans.scan("belief", step, self.start, likelihood)


def held_since(verdict: np.ndarray, stamps: np.ndarray, spans: Timeline) -> np.ndarray:
    return spans.hold("since", stamps, verdict != spans.previous("verdict", verdict))


def fault_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities[:, 1:].sum(axis=1) + 1e-300) - np.log(probabilities[:, 0] + 1e-300)
