"""Telling bad values from noise, so that they cannot move what is learned."""

import numpy as np
from scipy.special import chdtri, ndtr

from refmodel.data.indicators.constants import OUTLIER

_MEDIAN_TO_DEVIATION = 1.4826  # Of the absolute value of a Gaussian.


def outlier_limit(dimensions: int) -> float:
    """The squared length that Gaussian noise passes as seldom as one reading passes `OUTLIER`."""
    return float(chdtri(max(dimensions, 1), 2 * ndtr(-OUTLIER)))


def known_median(values: np.ndarray) -> np.ndarray:
    """The median of the known values along the first axis; NaN where there are none."""
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    ordered, count = np.sort(values, axis=0), np.sum(~np.isnan(values), axis=0, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, middle, axis=0)[0] for middle in ((count - 1) // 2, count // 2))
    return (lower + upper) / 2


def outlying(errors: np.ndarray, resolution: np.ndarray | float = 0.0) -> np.ndarray:
    """Which of rows x columns of errors are too large to be noise. A coarse sensor's smallest step never is."""
    typical = _MEDIAN_TO_DEVIATION * known_median(np.abs(errors[:: len(errors) // 10_000 + 1]))
    return np.abs(errors) > OUTLIER * np.fmax(typical, resolution)


def usual_rows(points: np.ndarray, noise: float) -> np.ndarray:
    """The rows that belong with the bulk. `noise` is the deviation that even identical rows would show."""
    if len(points) < 3:
        return np.ones(len(points), bool)
    centred, dimensions = points - np.median(points, axis=0), points.shape[1]
    usual = np.count_nonzero(outlying(centred, noise), axis=1) == 0
    if usual.sum() > 4 * dimensions:  # Enough rows to learn how the columns go together.
        covariance = centred[usual].T @ centred[usual] / usual.sum() + noise**2 / 4 * np.eye(dimensions)
        usual &= np.sum(centred @ np.linalg.inv(covariance) * centred, axis=1) < outlier_limit(dimensions)
    return usual if usual.mean() > 0.5 else np.ones(len(points), bool)


def is_sentinel(readings: np.ndarray) -> np.ndarray:
    """The codes that recorders write in place of a reading: 0, and nines such as -999, 9999 or -999.9."""
    codes = [0, 99, 999, 999.9, 999.99, 9999, 9999.9, 99_999, 999_999]
    return np.isin(np.abs(readings), codes)
