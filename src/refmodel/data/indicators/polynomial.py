"""The quadratic shared by the healthy baseline and the simulator's response surface."""

import numpy as np


def quadratic_terms(values: np.ndarray) -> np.ndarray:
    """Each column, then each product of two."""
    first, second = np.triu_indices(values.shape[1])
    by_column = np.ascontiguousarray(values.T)
    return np.concatenate([by_column, by_column[first] * by_column[second]]).T
