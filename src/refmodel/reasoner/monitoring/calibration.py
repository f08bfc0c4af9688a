"""Making probabilities mean what they say, from how they fared on held-out flights."""

from dataclasses import dataclass, replace

import numpy as np

from refmodel.reasoner.tan.inference import normalised

FLIGHT_WEIGHTS = 0.5 ** np.arange(6)
_EXPONENTS = np.array(sorted(1.2 ** np.arange(-12, 5), key=lambda power: abs(np.log(power))))  # Ties go to 1.


@dataclass(frozen=True)
class Calibration:
    flight_weight: float = 0.5  # Successive flights share errors, so a network's likelihood counts for less than 1.
    # Powers of the odds, when the first class leads and when another does. The first allows for a fault that has
    # begun and does not show yet.
    exponents: tuple[float, float] = (1.0, 1.0)
    prior_ratios: tuple[float, ...] = ()  # Of each class's real rate to its rate in training, if priors were given.

    @staticmethod
    def fit(flight_weight: float, probabilities: np.ndarray, labels: np.ndarray, has_nominal: bool) -> "Calibration":
        """The powers with the best Brier score. They leave the leading answer as it is."""
        logs, healthy = np.log(probabilities + 1e-300), probabilities.argmax(axis=1) == 0

        def best(rows: np.ndarray) -> float:
            losses = np.array([brier(normalised(power * logs[rows]), labels[rows]) for power in _EXPONENTS])
            gains = losses[0] - losses
            # A few lucky rows must not make a model surer than it was.
            earned = (_EXPONENTS <= 1) | (gains.sum(axis=1) > 2 * np.linalg.norm(gains, axis=1))
            return float(_EXPONENTS[np.argmax(gains.sum(axis=1) * earned)])

        if not has_nominal:
            return Calibration(flight_weight, (power := best(np.ones(len(labels), bool)), power))
        return Calibration(flight_weight, (best(healthy), best(~healthy)))

    def with_rates(self, trained: np.ndarray, real: np.ndarray) -> "Calibration":
        ratios = real / np.where(trained > 0, trained, np.inf) * (self.prior_ratios or 1)
        return replace(self, prior_ratios=tuple(ratios.tolist()))

    def applied(self, probabilities: np.ndarray) -> np.ndarray:
        """Flights x classes that exclude each other. The powers soften the evidence, and not the user's priors."""
        if self.exponents == (1, 1):
            return probabilities
        ratios = np.array(self.prior_ratios or 1.0)
        as_trained = probabilities / np.where(ratios > 0, ratios, np.inf)
        weights = ratios * as_trained ** np.where(as_trained.argmax(axis=1) == 0, *self.exponents)[:, None]
        return weights / weights.sum(axis=1, keepdims=True)

    def softened(self, probability: np.ndarray) -> np.ndarray:
        """Of a single event that the calibration was not fitted to, which may therefore lose but never gain."""
        both = np.column_stack([1 - probability, probability]).clip(0)
        return np.minimum(replace(self, prior_ratios=()).applied(both)[:, 1], probability)


def brier(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Flights: the squared distance from certainty in the true class."""
    return np.sum(probabilities**2, axis=1) - 2 * probabilities[np.arange(len(labels)), labels] + 1
