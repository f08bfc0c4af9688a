"""What one flight's reports say of each set of modes. The three methods differ only here."""

import numpy as np
from scipy import sparse

from refmodel.data.indicators.constants import UNLIKELY
from refmodel.reasoner.reference.fault_belief import FOLLOWED, FaultBelief, members
from refmodel.reasoner.reference.links import EXONERATES, INDICTS, Links

_NEVER = 1e-30  # Stands for a probability of 0, so that the least impossible explanation wins.


class ReportLikelihood:
    """The causes are the model's modes, and then one per monitor: whatever else could keep tripping that one alone."""

    def __init__(self, links: Links, method: str, strict: bool = False) -> None:
        self.slots = 0 if method == "nb" else FOLLOWED
        # In the W-algorithm one mode explains a monitor. Under noisy-OR every mode has its own chance to trip it.
        self.together = np.minimum if method == "w" else np.multiply
        self.false_alarm = links.false_alarm.clip(_NEVER, 1 - 1e-12)
        escape = np.maximum(links.escape, _NEVER)
        # The other cause trips a monitor as often as its best mode, so only other monitors can tell the two apart.
        own = np.ones(len(links.monitors))
        np.minimum.at(own, links.monitor, escape)
        own[own == 1] = 1 / 2
        by_mode = links.matrix(escape)
        self.escape = sparse.hstack([by_mode, sparse.diags_array(own)], format="csr")  # Monitors x causes.
        alarm = np.repeat(self.false_alarm, np.diff(self.escape.indptr))
        self.for_cause = self._like_escape(np.log((1 - (1 - alarm) * self.escape.data) / alarm + _NEVER))
        self.against_cause = self._like_escape(np.log(0 * alarm + _NEVER if strict else self.escape.data))

    def _like_escape(self, values: np.ndarray) -> sparse.csr_array:
        """Causes x monitors, from a value per link."""
        return sparse.csr_array((values, self.escape.indices, self.escape.indptr), self.escape.shape).T.tocsr()

    def with_other_causes(self, chances: np.ndarray) -> np.ndarray:
        """A prior or rate per cause, from one per mode."""
        monitors = len(self.false_alarm)
        return np.append(chances, np.full(monitors, UNLIKELY * min(chances.sum() + _NEVER**0.5, 1) / max(monitors, 1)))

    def update(
        self, belief: FaultBelief, before: np.ndarray, states: np.ndarray, weights: np.ndarray, news: np.ndarray | float
    ) -> None:
        """Take in engines x monitors of `states`, each counting by its weight.

        `before` is engines x causes of what `belief` holds now. `news` is their log-likelihood from other evidence.
        """
        indicting = (states == INDICTS) * weights
        against = (self.against_cause @ ((states == EXONERATES) * weights).T).T + news
        alone = against + (self.for_cause @ indicting.T).T
        if not self.slots:
            belief.update(np.zeros((len(states), 1)), alone)
            return
        belief.follow(np.log(before / (1 + 1e-9 - before) + _NEVER) + alone)
        of_sets = against[belief.slots] @ members(belief.followed.shape[1]).T + belief.update_beside(against)[:, None]

        engine, monitor = np.nonzero(indicting)  # The indictments, in order of engine.
        report, link = _spread(self.escape.indptr, monitor)  # And their links.
        cause, escape, weight = (
            (engine[report], self.escape.indices[link]),
            self.escape.data[link],
            weights[engine, monitor],
        )
        unnoticed = 1 - belief.beside[cause] * (1 - escape)
        # The chance that neither a false alarm nor an unfollowed cause trips the monitor, as a log.
        log_quiet = np.log1p(-self.false_alarm[monitor]) + np.bincount(report, np.log(unnoticed), len(engine))
        escapes = self._escapes(belief, report, cause, escape, len(engine))
        tripped = 1 - escapes - np.expm1(log_quiet)[:, None] * escapes
        starts = np.flatnonzero(np.diff(engine, prepend=-1))
        log_ratio = np.log(tripped / self.false_alarm[monitor, None]) * weight[:, None]
        if len(starts):
            of_sets[engine[starts]] += np.add.reduceat(log_ratio, starts)
        of_sets[:, 0] = 0
        belief.update(of_sets, alone)

        # Beside the followed modes, a cause gains only from the indictments that they leave unexplained.
        sets = belief.joint[engine, 1:] + 1e-300
        quiet = (1 - np.sum(sets * tripped[:, 1:], axis=1) / sets.sum(axis=1))[report] / unnoticed
        quiet = np.minimum(quiet, 1 - 1e-12)
        gain = np.zeros(before.shape)
        np.add.at(gain, cause, weight[report] * np.log((1 - quiet * escape) / (1 - quiet)))
        belief.update_beside(gain)

    def _escapes(
        self,
        belief: FaultBelief,
        report: np.ndarray,
        cause: tuple[np.ndarray, np.ndarray],
        escape: np.ndarray,
        reports: int,
    ) -> np.ndarray:
        """Indictments x sets: the chance that the set's modes would not trip that monitor."""
        slots = belief.followed.shape[1]
        link, held = np.nonzero(belief.followed[cause[0]] == cause[1][:, None])
        by_slot, by_set = np.ones((reports, slots)), np.ones((reports, 2**slots))
        by_slot[report[link], held] = escape[link]
        for slot in range(slots):
            self.together(by_set[:, : 2**slot], by_slot[:, slot, None], out=by_set[:, 2**slot : 2 ** (slot + 1)])
        return by_set


def _spread(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every entry of some rows of a sparse matrix: its row's place among the chosen, and its own place."""
    lengths = starts[chosen + 1] - starts[chosen]
    row = np.repeat(np.arange(len(chosen)), lengths)
    return row, np.arange(len(row)) + (starts[chosen] - np.cumsum(lengths) + lengths)[row]
