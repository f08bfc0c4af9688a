"""Statistics of readings with gaps."""

import numpy as np

from refmodel import parallel


def known_mean(values: np.ndarray) -> np.ndarray:
    """Each column's mean over its known values; 0 if it has none."""
    known = ~np.isnan(values)
    return values.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The mean of the known values in each run of equal `group`; NaN if there are none."""
    if not len(group):
        return values
    starts = np.flatnonzero(np.diff(group, prepend=group[0] - 1))
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, starts, dtype=float)
    return np.add.reduceat(np.where(known, values, 0), starts) / np.where(counts > 0, counts, np.nan)


def second_moment(values: np.ndarray) -> np.ndarray:
    """The mean outer product of the rows. Each entry uses the rows that have both of its columns."""
    known = ~np.isnan(values)
    if known.all():
        return values.T @ values / max(len(values), 1)
    filled, counts = np.where(known, values, 0), known.astype(np.float32)
    moment = filled.T @ filled / np.maximum(counts.T @ counts, 1)
    shortfall = max(-np.linalg.eigvalsh(moment)[0], 0)  # Entries from different rows need not agree.
    return moment + 2 * shortfall * np.eye(len(moment))


def fill_in(values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Missing sensors set to what the others imply, under a Gaussian around zero."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    result, counts = np.where(missing, 0, values), missing.sum(axis=1)
    for count in np.unique(counts[(counts > 0) & (counts < values.shape[1])]):
        alike = np.flatnonzero(counts == count)
        for block in parallel.blocks(len(alike), 2**21 // (count**2 + values.shape[1])):
            rows = alike[block]
            gaps = np.nonzero(missing[rows])[1].reshape(-1, count)
            pull = np.take_along_axis(result[rows] @ precision, gaps, axis=1)
            among = precision[gaps[:, :, None], gaps[:, None, :]]
            result[rows[:, None], gaps] = -np.linalg.solve(among, pull[..., None])[..., 0]
    return result


def whitener(steps: np.ndarray) -> np.ndarray:
    """The matrix that gives noise unit variance in every direction, from changes between successive flights."""
    identity = np.eye(steps.shape[1])
    noise = second_moment(steps) / 2 if len(steps) > 1 else identity
    trust = len(steps) / (len(steps) + len(identity))  # Few flights cannot pin down many correlations.
    values, vectors = np.linalg.eigh(trust * noise + (1 - trust) * np.diag(np.diag(noise)) + 1e-3 * identity)
    return vectors / np.sqrt(values.clip(1e-6)) @ vectors.T


def sum_out(points: np.ndarray, directions: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Rows x axes of points with unit noise, less what unknown amounts along some directions explain.

    `directions` is inputs x axes. `variance`, rows x inputs, is that of each amount: 0 for an input that is known.
    """
    most = int(np.count_nonzero(variance, axis=1).max(initial=0))
    unknown = np.argsort(-variance, axis=1, kind="stable")[:, :most]
    columns = directions[unknown] * np.sqrt(np.take_along_axis(variance, unknown, axis=1))[..., None]
    amounts = np.linalg.solve(columns @ columns.mT + np.eye(most), columns @ points[..., None])
    return points - (amounts.mT @ columns)[:, 0]
