"""What one flight's reports say of each set of modes. The three methods differ only here."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from refmodel.data.indicators.constants import RARE
from refmodel.reasoner.reference.fault_belief import FOLLOWED, FaultBelief, members
from refmodel.reasoner.reference.links import Links
from refmodel.reasoner.reference.reports import FlightReports

OTHER_CAUSE = 0.002  # Against a monitor's own modes: so little that a mode with one monitor can still pass 99%.
_NEVER = 1e-30  # Stands for a probability of 0, so that the least impossible explanation wins.


class _Indictments(NamedTuple):
    """One flight's indictments, in order of engine; and then the links from each to its possible causes."""

    engine: np.ndarray
    monitor: np.ndarray
    weight: np.ndarray
    in_a_run: np.ndarray
    of_link: np.ndarray  # Links: the indictment.
    cause: tuple[np.ndarray, np.ndarray]  # Links: an index into engines x causes.
    escape: np.ndarray  # Links.


class ReportLikelihood:
    """The causes are the model's modes, and then one per monitor: whatever else could keep tripping that one alone."""

    def __init__(self, links: Links, method: str, strict: bool = False) -> None:
        self.slots = 0 if method == "nb" else FOLLOWED
        # In the W-algorithm one mode explains a monitor. Under noisy-OR every mode has its own chance to trip it.
        self.together = np.minimum if method == "w" else np.multiply
        self.false_alarm = links.false_alarm.clip(_NEVER, 1 - 1e-12)
        escape = np.maximum(links.escape, _NEVER)
        # The other cause trips a monitor as often as its best mode, so only other monitors can tell the two apart.
        self.best_escape = np.ones(len(links.monitors))
        np.minimum.at(self.best_escape, links.monitor, escape)
        self.best_escape[self.best_escape == 1] = 1 / 2
        by_cause = [links.matrix(escape), sparse.diags_array(self.best_escape)]
        self.escape = sparse.hstack(by_cause, format="csr")  # Monitors x causes.
        monitor = np.repeat(np.arange(len(links.monitors)), np.diff(self.escape.indptr))
        alarm = self.false_alarm[monitor]
        # A large fault stays past a threshold, whatever its mode's detection. So a run favours no linked mode, nor two.
        self.for_cause, self.still_for_cause = (
            self._like_escape(np.log((1 - (1 - alarm) * own) / alarm + _NEVER))
            for own in (self.escape.data, self.best_escape[monitor])
        )
        self.against_cause = self._like_escape(np.log(0 * alarm + _NEVER if strict else self.escape.data))

    def _like_escape(self, values: np.ndarray) -> sparse.csr_array:
        """Causes x monitors, from a value per link."""
        return sparse.csr_array((values, self.escape.indices, self.escape.indptr), self.escape.shape).T.tocsr()

    def with_other_causes(self, chances: np.ndarray) -> np.ndarray:
        """A prior or rate per cause, from one per mode."""
        of_own_modes = (self.escape[:, : len(chances)] > 0) @ chances
        rarest = np.min(chances, where=chances > 0, initial=RARE)
        return np.append(chances, OTHER_CAUSE * np.where(of_own_modes > 0, of_own_modes.clip(max=1), rarest))

    def update(self, belief: FaultBelief, before: np.ndarray, reports: FlightReports, news: np.ndarray) -> None:
        """`before` is engines x causes of what `belief` holds now. `news` is their log-likelihood from the sensors."""
        against = (self.against_cause @ reports.exonerating.T).T + news
        alone = against + (self.for_cause @ reports.indicting.T + self.still_for_cause @ reports.still_indicting.T).T
        if not self.slots:
            belief.update(np.zeros((len(before), 1)), alone)
            return
        belief.follow(np.log(before / (1 + 1e-9 - before) + _NEVER) + alone)
        of_sets = against[belief.slots] @ members(belief.followed.shape[1]).T + belief.update_beside(against)[:, None]

        found = self._indictments(reports)
        unnoticed = 1 - belief.beside[found.cause] * (1 - found.escape)  # Links.
        tripped = self._tripped(belief, found, unnoticed)
        log_ratio = np.log(tripped / self.false_alarm[found.monitor, None]) * found.weight[:, None]
        if len(starts := np.flatnonzero(np.diff(found.engine, prepend=-1))):
            of_sets[found.engine[starts]] += np.add.reduceat(log_ratio, starts)
        of_sets[:, 0] = 0
        belief.update(of_sets, alone)

        # Beside the followed modes, a cause gains only from the indictments that they leave unexplained.
        sets = belief.joint[found.engine, 1:] + 1e-300
        quiet = 1 - np.sum(sets * tripped[:, 1:], axis=1) / sets.sum(axis=1)
        quiet = np.minimum(quiet[found.of_link] / unnoticed, 1 - 1e-12)
        gain = np.zeros(before.shape)
        np.add.at(gain, found.cause, found.weight[found.of_link] * np.log((1 - quiet * found.escape) / (1 - quiet)))
        belief.update_beside(gain)

    def _indictments(self, reports: FlightReports) -> _Indictments:
        weights = reports.indicting + reports.still_indicting
        engine, monitor = np.nonzero(weights)
        in_a_run = reports.still_indicting[engine, monitor] > 0
        of_link, link = _spread(self.escape.indptr, monitor)
        escape = np.where(in_a_run[of_link], self.best_escape[monitor[of_link]], self.escape.data[link])
        cause = engine[of_link], self.escape.indices[link]
        return _Indictments(engine, monitor, weights[engine, monitor], in_a_run, of_link, cause, escape)

    def _tripped(self, belief: FaultBelief, found: _Indictments, unnoticed: np.ndarray) -> np.ndarray:
        """Indictments x sets: the chance of each, from the set's modes, a false alarm or a cause beside them."""
        link, slot = np.nonzero(belief.followed[found.cause[0]] == found.cause[1][:, None])
        by_slot = np.ones((len(found.engine), belief.followed.shape[1]))
        by_slot[found.of_link[link], slot] = found.escape[link]
        escapes = _over_sets(self.together, by_slot)
        if found.in_a_run.any():
            escapes[found.in_a_run] = _over_sets(np.minimum, by_slot[found.in_a_run])
        log_quiet = np.log1p(-self.false_alarm[found.monitor]) + np.bincount(found.of_link, np.log(unnoticed))
        return 1 - escapes - np.expm1(log_quiet)[:, None] * escapes


def _over_sets(together: np.ufunc, by_slot: np.ndarray) -> np.ndarray:
    """Rows x sets, from rows x slots: each set's members taken together."""
    by_set = np.ones((len(by_slot), 2 ** by_slot.shape[1]))
    for slot, values in enumerate(by_slot.T):
        together(by_set[:, : 2**slot], values[:, None], out=by_set[:, 2**slot : 2 ** (slot + 1)])
    return by_set


def _spread(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every entry of some rows of a sparse matrix: its row's place among the chosen, and its own place."""
    lengths = starts[chosen + 1] - starts[chosen]
    row = np.repeat(np.arange(len(chosen)), lengths)
    return row, np.arange(len(row)) + (starts[chosen] - np.cumsum(lengths) + lengths)[row]
