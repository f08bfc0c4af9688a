"""Counts of held-out diagnoses. They add up over folds and over the parts of a fleet."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from refmodel.data.timeline import Timeline
from refmodel.models.diagnosis import UNKNOWN
from refmodel.reasoner.monitoring.combinations import membership

# Of stated probability, for the calibration table. Near certainty has a bin of its own.
_EDGES = np.append(np.arange(1, 10) / 10, 0.99)
_RATES = ("accuracy", "fp", "fn", "named", "doubles")
OTHER = "other fault"


class Answers(NamedTuple):
    """Per flight. After the classes come the answers `unknown`, and then a fault that is none of them."""

    verdict: np.ndarray
    stated: np.ndarray  # Its probability.
    named: np.ndarray  # Flights x (the classes' single faults, any other): more likely present than not.

    @staticmethod
    def of_one_class(posterior: np.ndarray, classes: tuple[str, ...], has_nominal: bool) -> "Answers":
        verdict = posterior.argmax(axis=1)
        return Answers(
            verdict, posterior.max(axis=1), np.pad(faults_of(classes, has_nominal)[verdict], ((0, 0), (0, 1)))
        )


def faults_of(classes: tuple[str, ...], has_nominal: bool) -> np.ndarray:
    """Classes x single faults."""
    return np.pad(membership(classes[has_nominal:])[1], ((int(has_nominal), 0), (0, 0)))


@dataclass(frozen=True)
class Tally:
    confusion: np.ndarray  # Folds x true classes x answers.
    by_fold: np.ndarray  # Folds x rates x (part, whole).
    by_engine: np.ndarray  # Rates x (part, whole) x (part, whole): sums of products over engines, for intervals.
    calibration: np.ndarray  # Flights, stated probability and right answers, by bin of that probability.
    delays: np.ndarray  # Flights from each onset to its detection; NaN if never.

    @staticmethod
    def of(
        truth: np.ndarray,
        answers: Answers,
        holds: np.ndarray,
        fold: np.ndarray,
        folds: int,
        engine: np.ndarray,
        lives: Timeline | None,
    ) -> "Tally":
        """`holds` is as `faults_of` gives it."""
        classes, present = len(holds), holds[truth] & (truth >= 0)[:, None]
        delays = np.zeros(0) if lives is None else detection_delays(present, answers.named[:, :-1], lives)
        truth, verdict, stated, named, present, fold, engine = (
            part[truth >= 0] for part in (truth, *answers, present, fold, engine)
        )
        shape = folds, classes, classes + 2
        confusion = np.bincount(np.ravel_multi_index((fold, truth, verdict), shape), minlength=np.prod(shape))
        faults, exact = present.sum(axis=1), (named[:, :-1] == present).all(axis=1) & ~named[:, -1]
        healthy, faulty = faults == 0, (faults > 0) & ~holds[0].any()
        hits = [verdict == truth, (verdict > 0) & (verdict != classes), verdict == 0, exact, exact]
        among = [np.ones(len(truth), bool), healthy, faulty, faulty, faults > 1]
        cells = np.array([(hit & whole, whole) for hit, whole in zip(hits, among, strict=True)])  # Rates x 2 x flights.
        by_fold, by_engine = (
            np.array([[np.bincount(group, own, least) for own in pair] for pair in cells])
            for group, least in ((fold, folds), (engine, 0))
        )
        # The probability of a fault is that of its being present, with or without another.
        answered, own = verdict < classes, holds[verdict.clip(max=classes - 1)]
        right = (verdict == truth) | (answered & own.any(axis=1) & (own <= present).all(axis=1))
        counted = verdict != classes
        place = np.searchsorted(_EDGES, stated[counted], side="right")
        sums = [np.bincount(place, weights, len(_EDGES) + 1) for weights in (None, stated[counted], right[counted])]
        return Tally(
            confusion.reshape(shape), by_fold.transpose(2, 0, 1), by_engine @ by_engine.mT, np.array(sums), delays
        )

    def __add__(self, other: "Tally") -> "Tally":
        sums = {name: own + getattr(other, name) for name, own in vars(self).items() if name != "delays"}
        return Tally(**sums, delays=np.append(self.delays, other.delays))

    def summary(self, classes: tuple[str, ...]) -> dict[str, Any]:
        """Rates are in percent, each with its standard deviation over folds and a 95% interval over engines."""
        result: dict[str, Any] = {}
        for at, name in enumerate(_RATES):
            result |= _rate(name, self.by_fold[:, at, 0], self.by_fold[:, at, 1], self.by_engine[at])
        table = pd.DataFrame(self.confusion.sum(axis=0), list(classes), [*classes, UNKNOWN, OTHER])
        flights, stated, right = self.calibration[:, self.calibration[0] > 0]
        found = self.delays[~np.isnan(self.delays)]
        return result | {
            "unknown": _percent(table[UNKNOWN].sum(), self.confusion.sum()),
            "calibration_error": _percent(np.abs(stated - right).sum(), flights.sum()),
            "right_when_sure": _percent(self.calibration[2, -1], self.calibration[0, -1]),
            "delay": float(np.median(found)) if len(found) else None,
            "onsets": len(self.delays),
            "detected": len(found),
            "confusion": (table if table[OTHER].any() else table.drop(columns=OTHER)).to_dict("index"),
            "calibration": [
                {"flights": int(n), "stated": 100 * s / n, "right": 100 * r / n}
                for n, s, r in zip(flights.tolist(), stated.tolist(), right.tolist(), strict=True)
            ],
        }


def _rate(name: str, part: np.ndarray, whole: np.ndarray, products: np.ndarray) -> dict[str, float | None]:
    """The interval takes engines as the independent draws, since one engine's flights are right or wrong together."""
    if not whole.any():
        return dict.fromkeys(name + ending for ending in ("", "_sd", "_low", "_high"))
    share, by_fold = part.sum() / whole.sum(), 100 * part[whole > 0] / whole[whole > 0]
    contrast, engines = np.array([1, -share]), whole.sum() ** 2 / products[1, 1]
    variance = contrast @ products @ contrast / whole.sum() ** 2
    # Wilson's interval, for as many independent draws as would give that variance. Without any, each engine is one.
    draws = min(share * (1 - share) / variance, whole.sum()) if variance > 1e-15 else engines
    width = stdtrit(max(engines - 1, 1), 0.975) ** 2 / draws
    centre, margin = (
        (share + width / 2) / (1 + width),
        np.sqrt(width * share * (1 - share) + width**2 / 4) / (1 + width),
    )
    return {
        name: float(100 * share),
        f"{name}_sd": float(by_fold.std(ddof=1)) if len(by_fold) > 1 else None,
        f"{name}_low": float(100 * max(centre - margin, 0)),
        f"{name}_high": float(100 * min(centre + margin, 1)),
    }


def _percent(part: float, whole: float) -> float | None:
    return float(100 * part / whole) if whole else None


def detection_delays(present: np.ndarray, detected: np.ndarray, lives: Timeline) -> np.ndarray:
    """For each fault in each life, how many flights pass before one is detected. Both are flights x faults."""
    flight = np.arange(len(present), dtype=float)[:, None]
    began, found = (
        np.fmin.reduceat(np.where(own, flight, np.nan), lives.starts) for own in (present, present & detected)
    )
    # The flight that a repair is logged with stands apart, but its fault is that of the life before.
    in_shop = (lives.lengths == 1) & (np.diff(lives.engine[lives.starts], prepend=-1) == 0)
    return (found - began)[~np.isnan(began) & ~in_shop[:, None]]
