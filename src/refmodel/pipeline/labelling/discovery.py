"""Fault modes of a history without labels, from how its engines look when they fail."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.indicators.early_life import EARLY_SHARE, early_baseline, last_flights
from refmodel.data.indicators.robust import known_median
from refmodel.data.indicators.signatures import names_by_sensors
from refmodel.errors import InputError
from refmodel.models.diagnosis import UNKNOWN
from refmodel.names import key
from refmodel.pipeline.labelling.onsets import with_onsets

_MOST_MODES = 12
_LEAST_ENGINES = 4
_SEPARATION = 5.5  # In standard deviations. Halving one evenly spread group gives 3.5.
_NEAR_FAILURE = 0.3  # The share of its life that an engine may have left and still show its fault.


def discover_modes(fleet: Fleet, names: Sequence[str] = (), seed: int = 0) -> Fleet:
    """The fleet with model-labelled flights. The most common mode comes first."""
    lives, nominal = fleet.lives(), fleet.roles.nominal or "nominal"
    left = np.full(len(lives.ends), np.nan) if fleet.rul is None else fleet.rul[lives.ends]
    failed = np.flatnonzero(left <= _NEAR_FAILURE * (fleet.age()[lives.ends] + left))
    if not len(failed) or not fleet.roles.sensors:
        raise InputError(
            "without labels, faults are found from the sensors of engines that ran to "
            "failure, and there are none. Give --label, --findings or --failed.",
            fleet.source,
        )
    residuals = early_baseline(fleet).residuals(fleet.conditions, fleet.sensors).values
    signatures = np.array([_end_signature(residuals[lives.starts[run] : lives.ends[run] + 1]) for run in failed])
    directions = signatures / np.maximum(np.linalg.norm(signatures, axis=1, keepdims=True), 1e-9)
    mode = _clusters(directions, seed)
    found = names_by_sensors(
        np.array([directions[mode == m].mean(axis=0) for m in range(mode.max() + 1)]), fleet.roles.sensors
    )
    if names and (len(names) != len(found) or len({*map(key, (*names, nominal, UNKNOWN))}) < len(names) + 2):
        raise InputError(f"give {len(found)} different mode names, for {', '.join(found)}; got {', '.join(names)}.")
    cause = np.full(len(lives.ends), UNLABELLED)
    cause[failed] = mode + 1
    named = replace(fleet, classes=(nominal, *(names or found)), roles=replace(fleet.roles, nominal=nominal))
    return with_onsets(named, cause)


def _end_signature(residuals: np.ndarray) -> np.ndarray:
    """How far one life's last flights lie from its first."""
    known = residuals[~np.isnan(residuals).all(axis=1)]
    first, last = known[: max(int(EARLY_SHARE * len(known)), 1)], known[-last_flights(len(known)) :]
    return np.nan_to_num(known_median(last) - known_median(first))


def _clusters(directions: np.ndarray, seed: int) -> np.ndarray:
    """Cut too finely, then merge until every two groups stand clearly apart.

    k-means alone would sooner halve one long, even spread of engines than separate two modes.
    """
    from sklearn.cluster import KMeans

    count = np.clip(len(np.unique(directions.round(6), axis=0)) // _LEAST_ENGINES, 1, _MOST_MODES)
    cut = KMeans(count, n_init=5, random_state=seed).fit(directions)
    large = np.bincount(cut.labels_, minlength=count) >= min(_LEAST_ENGINES, len(directions))
    piece = cut.transform(directions)[:, large].argmin(axis=1)
    pieces = [directions[piece == number] for number in range(large.sum())]
    mode = piece.copy()
    gaps = np.array([[_apart(a, b) for a in pieces] for b in pieces])

    def separation(a: int, b: int) -> float:
        """A long group has a wide scatter of its own, so a clear gap between the nearest pieces counts too."""
        nearest = gaps[np.ix_(np.unique(piece[mode == a]), np.unique(piece[mode == b]))].min()
        return max(_apart(directions[mode == a], directions[mode == b]), nearest / 2)

    while len(found := np.unique(mode)) > 1:
        apart, kept, merged = min((separation(a, b), a, b) for a, b in combinations(found, 2))
        if apart > _SEPARATION:
            break
        mode[mode == merged] = kept
    return np.argsort(np.argsort(-np.bincount(mode), kind="stable"))[mode]


def _apart(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between two groups in their standard deviations."""
    axis = first.mean(axis=0) - second.mean(axis=0)
    if not axis.any():
        return 0.0
    scatter = np.atleast_2d(np.cov(first.T) + np.cov(second.T)) / 2
    scatter += (0.1 * np.trace(scatter) + 1e-9) * np.eye(len(axis))  # A few engines look thin in some direction.
    return float(np.sqrt(axis @ np.linalg.solve(scatter, axis)))
