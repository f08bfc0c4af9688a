"""A baseline without labels: the first flights of each life stand for health."""

from dataclasses import replace

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.indicators.snapshot_baselines import AnyBaseline, fit_baseline

EARLY_SHARE = 0.25  # The share of a life that is taken to be healthy until onsets are known.


def early_labels(fleet: Fleet) -> Fleet:
    """For a baseline that needs no labels: the first flights of each life stand for health."""
    lives = fleet.lives()
    early = lives.position < np.maximum(EARLY_SHARE * lives.lengths, 2)[lives.run]
    roles = replace(fleet.roles, nominal="nominal")
    return replace(fleet, roles=roles, classes=("nominal",), labels=np.where(early, 0, UNLABELLED))


def early_baseline(fleet: Fleet) -> AnyBaseline:
    return fit_baseline(early_labels(fleet))


def last_flights(length: np.ndarray | int) -> np.ndarray:
    """How many flights show the state in which a life of this length ended."""
    return np.maximum(length // 20, 3)
