"""A forward filter over an engine's reports: faults persist, so their evidence adds up."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from refmodel.data.fleet import OVERHAUL, REPAIR, Maintenance
from refmodel.data.indicators.constants import RARE
from refmodel.data.timeline import Timeline
from refmodel.names import share_a_fault
from refmodel.reasoner.reference.fault_belief import FaultBelief
from refmodel.reasoner.reference.links import Links
from refmodel.reasoner.reference.report_likelihood import ReportLikelihood
from refmodel.reasoner.reference.reports import Reports

BELIEF = "faults "  # A state keeps the arrays of the belief under this and their own names.
_SURE = RARE**2  # The health tracker is trusted up to these odds, so that enough reports can overrule it.


@dataclass(frozen=True)
class Tracked:
    """What the health tracker makes of the modes that have a signature."""

    modes: np.ndarray  # Their positions in the model.
    present: np.ndarray  # Flights x those modes.

    @staticmethod
    def of(modes: np.ndarray, present: np.ndarray) -> "Tracked":
        return Tracked(modes, present.clip(_SURE, 1 - _SURE))

    @staticmethod
    def nothing(flights: int) -> "Tracked":
        return Tracked(np.zeros(0, int), np.zeros((flights, 0)))


@dataclass(frozen=True)
class Filtered:
    """Each flight's belief, given it and the earlier ones."""

    nominal: np.ndarray  # Flights.
    present: np.ndarray  # Flights x modes.
    unexplained: np.ndarray  # Flights: that something outside the model keeps tripping a monitor.
    suspect: np.ndarray  # Flights x monitors: that is so for this one, and no mode of its own is present.
    onset: np.ndarray  # Flights: of the likeliest cause.
    approximate: np.ndarray  # Flights: more modes were in question at once than can be followed.
    support: np.ndarray  # Flights x tracked modes: by how much the reports have raised the tracker's log-odds.


class ReportFilter:
    def __init__(self, links: Links, method: str, strict: bool = False) -> None:
        self.links, self.likelihood = links, ReportLikelihood(links, method, strict)
        self.prior, self.rate = map(self.likelihood.with_other_causes, (links.prior, links.rate))
        # Without a rate of its own, a mode that nothing checks stays as likely as its prior and no more.
        self.ceiling = np.append(np.where(links.has_rate, np.inf, links.prior), self.prior[len(links.modes) :])
        self._linked = links.matrix(np.ones(len(links.mode)))
        self.healthy = FaultBelief.healthy(len(self.prior), self.likelihood.slots)

    def follow(
        self, reports: Reports, stamps: np.ndarray, maintenance: Maintenance, engines: Timeline, tracked: Tracked
    ) -> Filtered:
        flights, modes = len(stamps), len(self.links.modes)
        order, steps = engines.side_by_side()
        everyone = FaultBelief(
            **{name: engines.initial(BELIEF + name, new[0])[order] for name, new in self.healthy.arrays().items()}
        )
        new = np.isnan(engines.previous("reported", np.zeros(flights)))
        renewed = new | maintenance.done[:, REPAIR:].any(axis=1)
        named = np.where(new | maintenance.done[:, OVERHAUL], "", maintenance.repaired)
        now = tracked.present
        last = np.nan_to_num(engines.previous("tracked", now))
        ceiling = self.ceiling.copy()
        ceiling[tracked.modes] = np.inf
        nominal, unexplained, onset = np.empty((3, flights))
        result = Filtered(
            nominal,
            np.empty((flights, modes)),
            unexplained,
            np.empty(reports.states.shape, bool),
            onset,
            np.empty(flights, bool),
            np.empty(now.shape),
        )
        present = everyone.present()
        if not len(self.prior):  # A model of limits alone.
            nominal[:], unexplained[:], onset[:], result.approximate[:] = 1, 0, np.nan, False
            return result
        for rows in steps:
            belief, present = everyone.first(len(rows)), present[: len(rows)]
            repairs = {at: named[rows[at]] for at in np.flatnonzero(renewed[rows]).tolist()}
            ends, begins = self.changes(present, repairs, ceiling)
            expected = predicted(present, ends, begins)
            belief.onset += (stamps[rows, None] - belief.onset) * (1 - present * (1 - ends) / (expected + 1e-300))
            belief.predict(ends, begins)
            # The tracker's belief already holds the earlier flights, so only its change is news.
            news = np.zeros(present.shape)
            foreseen = predicted(last[rows], ends[:, tracked.modes], begins[:, tracked.modes])
            news[:, tracked.modes] = logit(now[rows]) - logit(foreseen.clip(_SURE**2, 1 - _SURE))
            self.likelihood.update(belief, expected, reports.at(rows), news)
            present = belief.present().clip(0, 1)
            self._record(belief, present, rows, result)
        result.support[:] = logit(result.present[:, tracked.modes].clip(_SURE**2, 1 - _SURE**2 * 10)) - logit(now)
        for name, array in everyone.arrays().items():
            engines.keep(BELIEF + name, array[np.argsort(order)])
        return result

    def changes(
        self, present: np.ndarray, repairs: Mapping[int, str], ceiling: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Engines x causes, or just the modes: the chance that each clears before the next flight, and that it begins.

        `repairs` has what was mended on some of the engines. No name means everything.
        """
        causes = slice(present.shape[1])
        ends, begins = np.full(present.shape, RARE), self.rate[causes] * (present < ceiling[causes])
        for engine, named in repairs.items():
            mended = np.flatnonzero(share_a_fault(named, self.links.modes)) if named else causes
            ends[engine, mended], begins[engine, mended] = 1, self.prior[mended]
        return ends, begins

    def _record(self, belief: FaultBelief, present: np.ndarray, rows: np.ndarray, result: Filtered) -> None:
        modes = len(self.links.modes)
        # A sound engine may well sit past a threshold for good. That makes the monitor suspect, and is no fault.
        unexplained = (present[:, modes:] @ ~self.links.is_threshold).clip(max=1)
        result.nominal[rows] = np.maximum(belief.nominal, 1 - present[:, :modes].sum(axis=1) - unexplained)
        result.present[rows], result.unexplained[rows] = present[:, :modes], unexplained
        result.suspect[rows] = present[:, modes:] > 0.5
        if (doubted := np.flatnonzero(result.suspect[rows].any(axis=1))).size:
            result.suspect[rows[doubted]] &= (self._linked @ present[doubted, :modes].T).T < 0.5
        result.onset[rows] = belief.onset[np.arange(len(rows)), present.argmax(axis=1)]
        result.approximate[rows] = belief.beside.max(axis=1) * belief.joint[:, 1:].sum(axis=1) > 0.1


def predicted(present: np.ndarray, ends: np.ndarray, begins: np.ndarray) -> np.ndarray:
    stays = present * (1 - ends)
    return stays + (1 - stays) * begins
