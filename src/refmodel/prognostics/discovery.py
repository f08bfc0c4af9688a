"""Fault modes of a history without labels, from how its engines look when they fail."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.onsets import early_baseline, end_signature, with_onsets
from refmodel.errors import InputError
from refmodel.models.validation import UNKNOWN
from refmodel.names import key

_MOST_MODES = 8
_LEAST_ENGINES = 4
_SEPARATION = 5.0  # In standard deviations. Halving one evenly spread group gives 3.5.
_NEAR_FAILURE = 0.3  # The share of its life that an engine may have left and still show its fault.


def discover_modes(fleet: Fleet, names: Sequence[str] = (), seed: int = 0) -> Fleet:
    """The fleet with model-labelled flights. The most common mode comes first."""
    lives, nominal = fleet.lives(), fleet.roles.nominal or "nominal"
    left = np.full(len(lives.ends), np.nan) if fleet.rul is None else fleet.rul[lives.ends]
    failed = np.flatnonzero(left <= _NEAR_FAILURE * (fleet.age()[lives.ends] + left))
    if not len(failed) or not fleet.roles.sensors:
        raise InputError(
            f"{fleet.source}: without labels, faults are found from the sensors of engines that ran to "
            "failure, and there are none. Give --label, --findings or --failed."
        )
    residuals = early_baseline(fleet).residuals(fleet.conditions, fleet.sensors)
    signatures = np.array([end_signature(residuals[lives.starts[run] : lives.ends[run] + 1]) for run in failed])
    directions = signatures / np.maximum(np.linalg.norm(signatures, axis=1, keepdims=True), 1e-9)
    mode = _clusters(directions, seed)
    found = _names(np.array([directions[mode == m].mean(axis=0) for m in range(mode.max() + 1)]), fleet.roles.sensors)
    if names and (len(names) != len(found) or len({*map(key, (*names, nominal, UNKNOWN))}) < len(names) + 2):
        raise InputError(f"give {len(found)} different mode names, for {', '.join(found)}; got {', '.join(names)}.")
    cause = np.full(len(lives.ends), UNLABELLED)
    cause[failed] = mode + 1
    named = replace(fleet, classes=(nominal, *(names or found)), roles=replace(fleet.roles, nominal=nominal))
    return with_onsets(named, residuals, cause)


def _clusters(directions: np.ndarray, seed: int) -> np.ndarray:
    """The largest number of groups of which every two stand clearly apart."""
    from sklearn.cluster import KMeans

    best = np.zeros(len(directions), int)
    distinct = len(np.unique(directions.round(6), axis=0))
    for count in range(2, min(_MOST_MODES, distinct // _LEAST_ENGINES) + 1):
        mode = KMeans(count, n_init=5, random_state=seed).fit_predict(directions)
        groups = [directions[mode == m] for m in range(count)]
        if min(map(len, groups)) >= _LEAST_ENGINES and all(_apart(a, b) for a, b in combinations(groups, 2)):
            best = np.argsort(np.argsort(-np.bincount(mode), kind="stable"))[mode]
    return best


def _apart(first: np.ndarray, second: np.ndarray) -> bool:
    axis = first.mean(axis=0) - second.mean(axis=0)
    scatter = np.sqrt((np.var(first @ axis, ddof=1) + np.var(second @ axis, ddof=1)) / 2)
    return bool(axis @ axis > _SEPARATION * scatter)


def _names(centres: np.ndarray, sensors: tuple[str, ...]) -> list[str]:
    """Each mode by the two sensors that it moves most, and most unlike the other modes."""
    names: list[str] = []
    for centre in centres:
        others = (centres.sum(axis=0) - centre) / max(len(centres) - 1, 1)
        marked = np.argsort(-centre * (centre - others), kind="stable")[:2]
        name = "_".join(f"{sensors[at]}_{'up' if centre[at] > 0 else 'down'}" for at in marked)
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    return names
