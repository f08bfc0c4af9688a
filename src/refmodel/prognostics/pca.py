"""The post's principal components of the sensors near failure."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.gaps import known_mean, second_moment
from refmodel.models.storage.arrays import Array


@dataclass(frozen=True)
class EndOfLifePCA:
    """Near failure, the first component follows wear and the second tells fault modes apart."""

    centre: Array
    components: Array  # Sensors x 2, with the sensors' scaling folded in.

    @staticmethod
    def fit(residuals: np.ndarray) -> "EndOfLifePCA":
        centre = known_mean(residuals)
        scale = np.sqrt(known_mean((residuals - centre) ** 2))
        gain = 1 / np.where(scale > 1e-9, scale, np.inf)
        axes = np.linalg.eigh(second_moment((residuals - centre) * gain))[1][:, ::-1][:, [0, min(1, len(gain) - 1)]]
        axes = axes * np.where(centre * gain @ axes < 0, -1, 1)  # Wear is positive.
        return EndOfLifePCA(centre, axes * gain[:, None])

    def project(self, residuals: np.ndarray) -> np.ndarray:
        return np.nan_to_num(residuals - self.centre) @ self.components
