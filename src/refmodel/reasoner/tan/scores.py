"""What each edge between two features would gain. Formulas are in docs/methods.md."""

import numpy as np

from refmodel.data.bins import xlogx
from refmodel.reasoner.tan.counts import Counts

ALPHA = 0.5


def bic_gains(counts: Counts) -> np.ndarray:
    """Rows times conditional mutual information, less the price of the added parameters.

    Each pair is scored on the rows that have both. A parameter is priced by the rows of its own class,
    and a state that a class never shows adds none.
    """
    starts = counts.starts
    information = np.zeros((len(starts), len(starts)))
    for pairs in counts.pairs:
        by_state = np.add.reduceat(pairs, starts, axis=1)
        both_known = np.add.reduceat(by_state, starts, axis=0)
        margin = np.add.reduceat(xlogx(by_state), starts, axis=0)
        information += _block_sums(xlogx(pairs), starts) - margin - margin.T + xlogx(both_known)
    free = np.maximum(np.add.reduceat(counts.singles > 0, starts, axis=1, dtype=int) - 1, 0)
    price = np.log(np.maximum(counts.classes / (2 * np.pi), 2)) / 2
    return information - (free.T * price) @ free


def bayes_gains(counts: Counts) -> np.ndarray:
    """The gain in log marginal likelihood, parent x child. It is not symmetric."""
    from scipy.special import gammaln

    starts, mass = counts.starts, ALPHA * counts.sizes
    gains = np.zeros((len(starts), len(starts)))
    for pairs in counts.pairs:
        by_parent = np.add.reduceat(pairs, starts, axis=1)
        by_child = np.add.reduceat(pairs, starts, axis=0)
        gains += _block_sums(gammaln(ALPHA + pairs) - gammaln(ALPHA), starts)
        gains += np.add.reduceat(gammaln(mass) - gammaln(mass + by_parent), starts, axis=0)
        gains -= np.add.reduceat(gammaln(ALPHA + by_child) - gammaln(ALPHA), starts, axis=1)
        gains -= gammaln(mass) - gammaln(mass + np.add.reduceat(by_parent, starts, axis=0))
    return gains


def relevance(counts: Counts) -> np.ndarray:
    """Each feature's mutual information with the class, times its known rows."""
    by_class = np.add.reduceat(counts.singles, counts.starts, axis=1)
    by_state = xlogx(counts.singles).sum(axis=0) - xlogx(counts.singles.sum(axis=0))
    return np.add.reduceat(by_state, counts.starts) - xlogx(by_class).sum(axis=0) + xlogx(by_class.sum(axis=0))


def _block_sums(cells: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(np.add.reduceat(cells, starts, axis=1), starts, axis=0)
