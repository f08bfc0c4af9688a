"""Making probabilities mean what they say, from how they fared on held-out flights."""

from dataclasses import dataclass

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

    @staticmethod
    def fit(flight_weight: float, probabilities: np.ndarray, labels: np.ndarray, has_nominal: bool) -> "Calibration":
        """The powers with the best Brier score. They leave the leading answer as it is."""
        logs, healthy = np.log(probabilities + 1e-300), probabilities.argmax(axis=1) == 0

        def best(rows: np.ndarray) -> float:
            losses = [brier(normalised(power * logs[rows]), labels[rows]).sum() for power in _EXPONENTS]
            return float(_EXPONENTS[np.argmin(losses)])

        if not has_nominal:
            return Calibration(flight_weight, (power := best(np.ones(len(labels), bool)), power))
        return Calibration(flight_weight, (best(healthy), best(~healthy)))

    def applied(self, probabilities: np.ndarray) -> np.ndarray:
        """Flights x classes that exclude each other."""
        if self.exponents == (1, 1):
            return probabilities
        weights = probabilities ** np.where(probabilities.argmax(axis=1) == 0, *self.exponents)[:, None]
        return weights / weights.sum(axis=1, keepdims=True)


def brier(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Flights: the squared distance from certainty in the true class."""
    return np.sum(probabilities**2, axis=1) - 2 * probabilities[np.arange(len(labels)), labels] + 1
