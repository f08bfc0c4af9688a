"""Labels for single flights, from what was found at the end of a run of them. These are model-labelled."""

from dataclasses import replace

import numpy as np

from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.indicators.early_life import EARLY_SHARE, early_baseline
from refmodel.data.indicators.gaps import known_mean, whitener

_MISLABEL_RISK = 0.05  # A flight is labelled only if its chance of being on the other side of the onset is less.


def end_signature(residuals: np.ndarray) -> np.ndarray:
    """How far one life's last flights lie from its first."""
    known = residuals[~np.isnan(residuals).all(axis=1)]
    return known_mean(known[-max(len(known) // 20, 3) :]) - known_mean(known[: max(int(EARLY_SHARE * len(known)), 1)])


def with_onsets(fleet: Fleet, residuals: np.ndarray, cause: np.ndarray) -> Fleet:
    """`cause` has, for each life, the class that ended it, 0 if it was healthy, or UNLABELLED if nobody knows."""
    lives = fleet.lives()
    whiten = whitener(np.diff(residuals, axis=0)[~lives.first[1:]])
    labels = np.minimum(cause, 0).astype(np.int16)[lives.run]
    for label in np.unique(cause[cause > 0]):
        runs = [
            slice(start, end + 1)
            for start, end in zip(lives.starts[cause == label], lives.ends[cause == label], strict=True)
        ]
        signature = np.mean([end_signature(residuals[rows]) for rows in runs], axis=0) @ whiten
        direction = whiten @ signature / max(np.linalg.norm(signature), 1e-9)
        for rows in runs:
            gaps = np.isnan(residuals[rows])
            known = ~gaps.all(axis=1)
            path = np.where(gaps, known_mean(residuals[rows]), residuals[rows])[known] @ direction
            begun = np.ones(len(known))
            if len(path) > 3:
                begun = np.interp(np.arange(len(known)), np.flatnonzero(known), np.cumsum(onset_posterior(path)))
            labels[rows] = np.select([begun < _MISLABEL_RISK, begun > 1 - _MISLABEL_RISK], [0, label], UNLABELLED)
    return replace(fleet, labels=labels, model_labelled=True)


def onset_posterior(path: np.ndarray) -> np.ndarray:
    """P(the fault begins at each flight): a level, then a quadratic rise that may start with a jump."""
    count = len(path)
    path = (path - path.mean()) / max(np.diff(path).std() / np.sqrt(2), 1e-6)
    time = np.arange(count) / count
    powers = np.cumsum(time[:, None] ** np.arange(5), axis=0)[::-1]
    tails = np.cumsum((path[:, None] * time[:, None] ** np.arange(3))[::-1], axis=0)[::-1].T
    moments = np.column_stack(
        [0 * time, tails[0], tails[1] - time * tails[0], tails[2] - 2 * time * tails[1] + time**2 * tails[0]]
    )
    degree = np.array([0, 0, 1, 2])
    gram = powers[:, degree[:, None] + degree]
    gram[:, 0, 0] = count
    size, evidence = np.ptp(path) + 1, []
    for jump in (size / 2, 1e-3):
        spread = size / (1 - time[:, None]) ** degree * [1, jump / size, 0.5, 0.5]
        precision = gram * spread[:, :, None] * spread[:, None, :] + np.eye(4)
        fitted = np.linalg.solve(precision, (moments * spread)[..., None])[..., 0]
        evidence.append(((fitted * moments * spread).sum(axis=1) - np.linalg.slogdet(precision)[1]) / 2)
    weights = np.exp(np.array(evidence) - np.max(evidence)).sum(axis=0)
    return weights / weights.sum()


def from_findings(fleet: Fleet) -> Fleet:
    if fleet.removal is None or fleet.model_labelled:
        return fleet
    lives = fleet.lives()
    cause = np.maximum.reduceat(fleet.removal, lives.starts).clip(0)
    # A repair logged on the flight of a removal sets that flight apart, but the fault arose in the life before.
    apart = np.flatnonzero((cause > 0) & (lives.lengths == 1) & ~fleet.engines.first[lives.starts])
    cause[apart - 1] = np.where(cause[apart - 1] > 0, cause[apart - 1], cause[apart])
    return with_onsets(fleet, early_baseline(fleet).residuals(fleet.conditions, fleet.sensors).values, cause)
