"""Flights that are labelled healthy, although their engine has plainly drifted."""

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.indicators.constants import CONFIRMATION
from refmodel.data.indicators.indicators import Evidence
from refmodel.errors import note
from refmodel.names import listing

# If more engines than this share disagree with their labels, the labels mean something that the drift does not show.
MOST_MISLABELLED = 0.1


def believable_labels(fleet: Fleet, evidence: Evidence) -> np.ndarray:
    """The labels, without those flights'. One such engine would lift the alert threshold above every fault."""
    health = evidence.health
    if health is None:
        return fleet.labels
    healthy = fleet.labels == 0
    far = healthy & health.plain
    contradicted = np.bincount(fleet.engine, far) >= CONFIRMATION
    if (
        contradicted.sum() > max(MOST_MISLABELLED * len(fleet.units), 1)
        or not (healthy & ~contradicted[fleet.engine]).any()
    ):
        return fleet.labels
    return np.where(healthy & contradicted[fleet.engine] & (health.changed > 0.5), UNLABELLED, fleet.labels)


def note_mislabelled(fleet: Fleet, believed: np.ndarray) -> None:
    if (engines := np.unique(fleet.engine[believed != fleet.labels])).size:
        names = listing(fleet.units[engine] for engine in engines)
        note(f"Set aside the flights of {names} that count as healthy but have plainly drifted. Check their labels.")
