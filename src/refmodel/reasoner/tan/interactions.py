"""Features that tell classes apart only beside another, which cuts chosen for one feature at a time would lose."""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from refmodel.data.columns import Columns

LEVELS, _MOST_CATEGORIES = 3, 12
_MOST_ROWS, _MOST_FEATURES = 4000, 200  # The work grows with the rows times the square of the features.


def interacting(columns: Columns, labels: np.ndarray, rows: np.ndarray) -> set[str]:
    """The features of each pair that is more dependent within classes than overall, by more than BIC's price."""
    rows, names = rows[:: len(rows) // _MOST_ROWS + 1], list(columns)[:_MOST_FEATURES]
    labels = labels[rows]
    codes = np.array([_coarse(columns[name][rows]) for name in names]).T
    sizes = codes.max(axis=0).clip(0) + 1
    starts, feature = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(names)), sizes)
    states = (codes[:, feature] == np.arange(len(feature)) - starts[feature]).astype(np.float32)
    by_class = [states[labels == label].T @ states[labels == label] for label in np.unique(labels)]
    gain = sum(_information(own, starts) for own in by_class) - _information(np.sum(by_class, axis=0), starts)
    freedom = (len(by_class) - 1) * np.outer(sizes - 1, sizes - 1)
    worthwhile = (gain > freedom * np.log(len(rows) / len(by_class) + 1) / 2) & (freedom > 0)
    np.fill_diagonal(worthwhile, False)
    return {name for name, found in zip(names, worthwhile.any(axis=1), strict=True) if found}


def _coarse(column: np.ndarray | pd.Categorical) -> np.ndarray:
    """A number's levels of about equal counts, or a category's rank by count. A missing value is -1."""
    if isinstance(column, pd.Categorical):
        rank = np.argsort(np.argsort(-column.value_counts().to_numpy(), kind="stable"))
        return np.append(rank.clip(max=_MOST_CATEGORIES - 1), -1)[column.codes]
    known = ~np.isnan(column)
    cuts = np.quantile(column[known], np.arange(1, LEVELS) / LEVELS) if known.any() else np.zeros(0)
    return np.where(known, np.searchsorted(cuts, column), -1)


def _information(counts: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Features x features of rows times mutual information, from states x states of counts."""

    def by_feature(table: np.ndarray, axis: int) -> np.ndarray:
        return np.add.reduceat(table, starts, axis=axis, dtype=float)

    margins = by_feature(counts, 1)  # States x the other feature.
    total, own = by_feature(margins, 0), by_feature(xlogy(margins, margins), 0)
    return by_feature(by_feature(xlogy(counts, counts), 1), 0) + xlogy(total, total) - own - own.T
