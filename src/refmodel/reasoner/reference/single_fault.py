"""The naive Bayes reading of a reference model: at most one mode is present."""

import numpy as np

from refmodel import parallel
from refmodel.reasoner.reference.links import EXONERATES, INDICTS, Links


def _logs(probabilities: np.ndarray) -> np.ndarray:
    """The log of each factor that is not zero, and a count of those that are. Both add up."""
    return np.array([np.log(np.where(probabilities > 0, probabilities, 1)), probabilities == 0])


def single_fault(links: Links, states: np.ndarray) -> np.ndarray:
    """Flights x (nominal, modes). A flight whose evidence is impossible is all NaN."""
    alarm = links.false_alarm
    prior = _logs(links.prior) - _logs(1 - links.prior)
    sides = [(INDICTS, links.detection, alarm), (EXONERATES, 1 - links.detection, 1 - alarm)]
    ratios = [(state, _logs(given) - _logs(none)[:, links.monitor], none == 0) for state, given, none in sides]
    ratios = [(state, [links.matrix(part).T for part in ratio], never) for state, ratio, never in ratios]
    # Probabilities of exactly 0 or 1 have no log, so their zero factors are counted apart.
    certain = any(never.any() or ratio[1].count_nonzero() for _, ratio, never in ratios) or prior[1].any()
    result = np.empty((len(states), len(links.modes) + 1))

    def fill(block: slice) -> None:
        score, zeros = np.zeros((2, len(links.modes) + 1, len(result[block])))
        score[1:], zeros[1:] = prior[:, :, None]
        for state, ratio, never in ratios:
            reported = np.ascontiguousarray(state == states[block].T, dtype=float)
            score[1:] += ratio[0] @ reported
            if certain:
                zeros += never @ reported
                zeros[1:] += ratio[1] @ reported
        if certain:
            score[zeros + np.sum(links.prior == 1) > 0] = -np.inf
        with np.errstate(invalid="ignore"):
            weights = np.exp(score - score.max(axis=0))
        result[block] = (weights / weights.sum(axis=0)).T

    parallel.each(fill, parallel.blocks(len(states), max(2**18 // (states.shape[1] + 1), 64)), 8 * states.size)
    return result
