"""Features that tell classes apart only beside another, which cuts chosen for one feature at a time would lose."""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from refmodel.data.columns import Columns

LEVELS = 3
_MOST_ROWS, _MOST_FEATURES = 4000, 200  # The work grows with the rows times the square of the features.


def interacting(columns: Columns, labels: np.ndarray, rows: np.ndarray) -> set[str]:
    """The features of each pair that is more dependent within classes than overall, by more than BIC's price."""
    rows, names = rows[:: len(rows) // _MOST_ROWS + 1], list(columns)[:_MOST_FEATURES]
    labels = labels[rows]
    codes = np.array([_coarse(columns[name][rows]) for name in names]).T
    states = (codes[:, :, None] == np.arange(LEVELS)).reshape(len(rows), -1).astype(np.float32)
    by_class = [states[labels == label].T @ states[labels == label] for label in np.unique(labels)]
    gain = sum(map(_information, by_class)) - _information(np.sum(by_class, axis=0))
    np.fill_diagonal(gain, 0)
    price = (len(by_class) - 1) * (LEVELS - 1) ** 2 * np.log(len(rows) / len(by_class) + 1) / 2
    return {name for name, best in zip(names, gain.max(axis=1), strict=True) if best > price}


def _coarse(column: np.ndarray | pd.Categorical) -> np.ndarray:
    """Three levels of about equal counts, and -1 for a missing value."""
    if isinstance(column, pd.Categorical):
        return np.where(column.codes < 0, -1, column.codes % LEVELS)
    known = ~np.isnan(column)
    cuts = np.quantile(column[known], np.arange(1, LEVELS) / LEVELS) if known.any() else np.zeros(0)
    return np.where(known, np.searchsorted(cuts, column), -1)


def _information(counts: np.ndarray) -> np.ndarray:
    """Features x features of rows times mutual information, from states x states of counts."""
    table = counts.reshape(-1, LEVELS, len(counts) // LEVELS, LEVELS).astype(float)
    first, second, total = table.sum(axis=3), table.sum(axis=1), table.sum(axis=(1, 3))
    cells = xlogy(table, table).sum(axis=(1, 3)) + xlogy(total, total)
    return cells - xlogy(first, first).sum(axis=1) - xlogy(second, second).sum(axis=2)
