"""Labels for single flights, from what was found at the end of a life. These are model-labelled."""

from dataclasses import replace

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.indicators.early_life import early_labels, last_flights
from refmodel.data.indicators.indicators import Indicators


def with_onsets(fleet: Fleet, cause: np.ndarray) -> Fleet:
    """`cause` has, for each life, the class that ended it, 0 if it was healthy, or UNLABELLED if nobody knows.

    The two ends of each life give rough signatures. The health tracker, run with those, dates each fault.
    """
    lives = fleet.lives()
    own = cause.astype(np.int16)[lives.run]
    ending = lives.lengths[lives.run] - lives.position <= last_flights(lives.lengths)[lives.run]
    rough = np.where((own == 0) | (ending & (own > 0)), own, early_labels(fleet).labels).astype(np.int16)
    health = Indicators.fit(replace(fleet, labels=rough)).read(fleet).health
    labels = np.where(own == 0, 0, np.where(ending | (health is None), own, UNLABELLED)).astype(np.int16)
    for start, end in zip(lives.starts[cause > 0], lives.ends[cause > 0], strict=True) if health else ():
        assert health
        life = slice(start, end + 1)
        onset = int(np.searchsorted(fleet.stamp[life], np.fmin(health.onset[end], fleet.stamp[end])))
        seen = health.changed[start + onset : end + 1] > 0.5
        # A fault that took long to show could have begun well before or after its likeliest onset.
        doubt = (seen.argmax() if seen.any() else len(seen)) // 2
        labels[start : start + max(onset - doubt, 0)] = 0
        labels[start + onset + doubt : end + 1] = own[end]
    return replace(fleet, labels=labels, model_labelled=True)


def from_findings(fleet: Fleet) -> Fleet:
    if fleet.removal is None or fleet.model_labelled:
        return fleet
    lives = fleet.lives()
    cause = np.maximum.reduceat(fleet.removal, lives.starts).clip(0)
    # A repair logged on the flight of a removal sets that flight apart, but the fault arose in the life before.
    apart = np.flatnonzero((cause > 0) & (lives.lengths == 1) & ~fleet.engines.first[lives.starts])
    cause[apart - 1] = np.where(cause[apart - 1] > 0, cause[apart - 1], cause[apart])
    return with_onsets(fleet, cause)
