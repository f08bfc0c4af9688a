"""Held-out predictions, and the scores that follow from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from refmodel.models.diagnosis import UNKNOWN


@dataclass(frozen=True)
class HeldOutPredictions:
    """One entry per row. Classes are coded by position, and `len(classes)` is the answer `unknown`."""

    classes: tuple[str, ...]
    truth: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    fold: np.ndarray

    @property
    def accuracy(self) -> float:
        """The share of rows called rightly, from 0 to 1."""
        return float(np.mean(self.truth == self.predicted))

    @property
    def fold_accuracies(self) -> np.ndarray:
        return np.bincount(self.fold, self.truth == self.predicted) / np.bincount(self.fold)

    @property
    def confusion(self) -> pd.DataFrame:
        """True classes down, answers across."""
        answers = [*self.classes, UNKNOWN]
        cells = np.bincount(self.truth.astype(int) * len(answers) + self.predicted, minlength=len(answers) ** 2)
        table = pd.DataFrame(cells.reshape(len(answers), -1)[:-1], list(self.classes), answers)
        return table if table.iloc[:, -1].any() else table.iloc[:, :-1]
