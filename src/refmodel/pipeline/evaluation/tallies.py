"""Counts of held-out diagnoses. They add up over folds and over the parts of a fleet."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.timeline import Timeline

_BINS = 10  # Of stated probability, for the calibration table.


@dataclass(frozen=True)
class Tally:
    confusion: np.ndarray  # Folds x true classes x answers, of which the last is `unknown`.
    calibration: np.ndarray  # Flights, stated probability and right answers, by bin of that probability.
    delays: np.ndarray  # Flights from each onset to its detection; NaN if never.

    @staticmethod
    def of(
        truth: np.ndarray,
        verdict: np.ndarray,
        stated: np.ndarray,
        fold: np.ndarray,
        shape: tuple[int, int],
        lives: Timeline | None,
    ) -> "Tally":
        """`shape` is the number of folds and of classes."""
        delays = np.zeros(0) if lives is None else detection_delays(truth, verdict == truth, lives)
        truth, verdict, stated, fold = (part[truth >= 0] for part in (truth, verdict, stated, fold))
        full = (*shape, shape[1] + 1)
        confusion = np.bincount(np.ravel_multi_index((fold, truth, verdict), full), minlength=np.prod(full)).reshape(
            full
        )
        answered = verdict < shape[1]
        place = (stated[answered] * _BINS).astype(int).clip(0, _BINS - 1)
        sums = [
            np.bincount(place, weights, _BINS) for weights in (None, stated[answered], (verdict == truth)[answered])
        ]
        return Tally(confusion, np.array(sums), delays)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.confusion + other.confusion,
            self.calibration + other.calibration,
            np.append(self.delays, other.delays),
        )

    def summary(self, classes: tuple[str, ...], has_nominal: bool) -> dict[str, Any]:
        """Rates are in percent, and their spread is the standard deviation over folds."""
        table = self.confusion
        shares = {"accuracy": (np.trace(table, axis1=1, axis2=2), table.sum(axis=(1, 2)))}
        shares["fp"] = table[:, 0, 1:-1].sum(axis=1), table[:, 0].sum(axis=1) * has_nominal
        shares["fn"] = table[:, 1:, 0].sum(axis=1), table[:, 1:].sum(axis=(1, 2)) * has_nominal
        result: dict[str, Any] = {name: _percent(part.sum(), whole.sum()) for name, (part, whole) in shares.items()}
        for name, (part, whole) in shares.items():
            by_fold = 100 * part[whole > 0] / whole[whole > 0]
            result[f"{name}_sd"] = float(by_fold.std(ddof=1)) if len(by_fold) > 1 else None
        flights, stated, right = self.calibration[:, self.calibration[0] > 0]
        found = self.delays[~np.isnan(self.delays)]
        return result | {
            "unknown": _percent(table[..., -1].sum(), table.sum()),
            "calibration_error": _percent(np.abs(stated - right).sum(), flights.sum()),
            "delay": float(np.median(found)) if len(found) else None,
            "onsets": len(self.delays),
            "detected": len(found),
            "confusion": pd.DataFrame(table.sum(axis=0), list(classes), [*classes, "unknown"]).to_dict("index"),
            "calibration": [
                {"flights": int(n), "stated": 100 * s / n, "right": 100 * r / n}
                for n, s, r in zip(flights.tolist(), stated.tolist(), right.tolist(), strict=True)
            ],
        }


def _percent(part: float, whole: float) -> float | None:
    return float(100 * part / whole) if whole else None


def detection_delays(truth: np.ndarray, detected: np.ndarray, lives: Timeline) -> np.ndarray:
    """For each stretch of faulty flights, how many pass before the first that is detected."""
    starts = np.flatnonzero(lives.first | (np.diff(truth, prepend=-2) != 0))
    first = np.fmin.reduceat(np.where(detected, np.arange(len(truth)), np.nan), starts)
    return (first - starts)[truth[starts] > 0]
