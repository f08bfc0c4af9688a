"""Remaining life as a straight line in a few quantities, for engines that wear all the time."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.indicators.constants import BLOCK
from refmodel.models.storage.arrays import Array
from refmodel.prognostics.history import History

_MOST_TERMS = 4
_LEAST_GAIN = 0.05  # Of the held-out squared error, for one more term.
_FITTED_UP_TO = 1.5  # Horizons. Longer lives would bend the line.


def candidates(history: History, sensors: tuple[int, ...], rows: np.ndarray, horizon: float) -> np.ndarray:
    """Rows x quantities: 1, the life's age, the engine's age, and each sensor's change since the engine was new."""
    engines, values = history.engines, history.residuals[:, sensors]
    known = ~np.isnan(values)
    both = np.hstack([np.nan_to_num(values), known])
    early = engines.total("early", both * (engines.total("records", np.ones(len(both))) <= BLOCK)[:, None])
    first, now = (np.divide(*np.hsplit(sums[rows] + 1e-300, 2)) for sums in (early, engines.smooth("now", both, 0.15)))
    return np.column_stack(
        [np.ones(len(rows)), history.age[rows] / horizon, history.cycle[rows] / horizon, now - first]
    )


@dataclass(frozen=True)
class Line:
    weights: Array  # Of each candidate; 0 for those that are not used.

    def predict(self, quantities: np.ndarray) -> np.ndarray:
        return (quantities @ self.weights).clip(0, 1)

    @staticmethod
    def fit(quantities: np.ndarray, remaining: np.ndarray, fold: np.ndarray) -> tuple["Line", np.ndarray]:
        """Terms are added while they help on held-out folds. Returns each example's forecast without its fold too."""
        near, folds = remaining < _FITTED_UP_TO, np.unique(fold)
        own = [(quantities[near & (fold == number)], remaining[near & (fold == number)]) for number in folds]
        grams, moments = np.array([x.T @ x for x, _ in own]), np.array([x.T @ y for x, y in own])

        def fitted(terms: list[int], among: np.ndarray) -> Line:
            weights, gram = np.zeros(quantities.shape[1]), grams[among].sum(axis=0)[np.ix_(terms, terms)]
            weights[terms] = np.linalg.lstsq(gram, moments[among].sum(axis=0)[terms], rcond=1e-10)[0]
            return Line(weights)

        def held_out(terms: list[int]) -> np.ndarray:
            by_fold = np.array([fitted(terms, folds != number).weights for number in folds])
            weights = by_fold[np.searchsorted(folds, fold)]
            return np.sum(quantities[:, terms] * weights[:, terms], axis=1).clip(0, 1)

        def error(terms: list[int]) -> float:
            return float(np.sum((held_out(terms) - np.minimum(remaining, 1)) ** 2))

        terms = [0]
        while len(terms) <= _MOST_TERMS and len(terms) < quantities.shape[1]:
            best = min(([*terms, at] for at in range(quantities.shape[1]) if at not in terms), key=error)
            if error(best) > (1 - _LEAST_GAIN) * error(terms):
                break
            terms = best
        return fitted(terms, np.ones(len(folds), bool)), held_out(terms)
