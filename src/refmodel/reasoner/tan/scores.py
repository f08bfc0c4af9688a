"""What each edge between two features would gain. Formulas are in docs/methods.md."""

import numpy as np

from refmodel.reasoner.tan.bins import xlogx
from refmodel.reasoner.tan.counts import Counts

ALPHA = 0.5  # Jeffreys' prior count for each state, as in Weka.


def bic_gains(counts: Counts, textbook: bool = False) -> np.ndarray:
    """Features x features: rows times conditional mutual information, less the price of the added parameters.

    Each pair is scored on the rows that have both. A parameter is priced by the rows of its own class,
    and a state that a class never shows adds none. The `textbook` prices every parameter by all rows.
    """
    summed, information = counts.by_feature, np.zeros((len(counts.sizes),) * 2)
    for pairs in counts.pairs:
        by_state = summed(pairs).T
        margin = summed(xlogx(by_state))
        information += summed(summed(xlogx(pairs)).T) - margin - margin.T + xlogx(summed(by_state))
    if textbook:
        parameters = len(counts.classes) * np.outer(counts.sizes - 1, counts.sizes - 1)
        return information - parameters * np.log(counts.classes.sum()) / 2
    free = np.maximum(np.add.reduceat(counts.singles > 0, counts.starts, axis=1, dtype=int) - 1, 0)
    price = np.log(np.maximum(counts.classes / (2 * np.pi), 2)) / 2
    return information - (free.T * price) @ free


def bayes_gains(counts: Counts) -> np.ndarray:
    """The gain in log marginal likelihood, parent x child. It is not symmetric."""
    from scipy.special import gammaln

    summed, mass = counts.by_feature, ALPHA * counts.sizes
    gains = np.zeros((len(mass), len(mass)))
    for pairs in counts.pairs:
        by_state = summed(pairs).T  # A state's rows among those that have each feature.
        gains += summed(summed(gammaln(ALPHA + pairs) - gammaln(ALPHA)).T)
        gains += summed(gammaln(mass) - gammaln(mass + by_state))
        gains -= summed(gammaln(ALPHA + by_state) - gammaln(ALPHA)).T
        gains -= gammaln(mass) - gammaln(mass + summed(by_state))
    return gains


def relevance(counts: Counts) -> np.ndarray:
    """Each feature's mutual information with the class, times its known rows."""
    by_class = np.add.reduceat(counts.singles, counts.starts, axis=1)
    by_state = xlogx(counts.singles).sum(axis=0) - xlogx(counts.singles.sum(axis=0))
    return np.add.reduceat(by_state, counts.starts) - xlogx(by_class).sum(axis=0) + xlogx(by_class.sum(axis=0))
