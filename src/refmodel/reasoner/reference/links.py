"""A reference model as arrays."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy import sparse

from refmodel.errors import ImpossibleEvidence
from refmodel.models.reference import FailureMode, Monitor

INDICTS, EXONERATES, SILENT = 1, 0, -1


class Links:
    """One entry per link, in order of monitor. A link no stronger than the false alarm is left out."""

    def __init__(self, modes: Mapping[str, FailureMode], monitors: Mapping[str, Monitor]) -> None:
        self.modes, self.monitors = tuple(modes), tuple(monitors)
        self.mode_index = {name: at for at, name in enumerate(modes)}
        self.monitor_index = {name: at for at, name in enumerate(monitors)}
        self.prior = np.array([mode.prior for mode in modes.values()])
        self.rate = np.array([mode.onset_rate for mode in modes.values()])
        self.has_rate = np.array([mode.rate is not None for mode in modes.values()])
        self.false_alarm = np.array([monitor.false_alarm for monitor in monitors.values()])
        self.cost = np.array([monitor.cost for monitor in monitors.values()])
        # A threshold errs on the same engine for many flights, and so does a compound of thresholds.
        self.is_threshold = np.array(
            [all(monitors[part].when for part in monitor.members or [name]) for name, monitor in monitors.items()], bool
        )
        triples = [
            (at, self.mode_index[mode], detection)
            for at, monitor in enumerate(monitors.values())
            for mode, detection in monitor.detects.items()
            if detection > monitor.false_alarm
        ]
        monitor_of, mode_of, self.detection = np.array(triples).reshape(-1, 3).T
        self.monitor, self.mode = monitor_of.astype(int), mode_of.astype(int)
        self.starts = np.searchsorted(self.monitor, np.arange(len(monitors) + 1))
        self.compounds = {
            at: ([self.monitor_index[name] for name in monitor.members], bool(monitor.all_of))
            for at, monitor in enumerate(monitors.values())
            if monitor.members
        }
        self.compound_of = {member: at for at, (members, _) in self.compounds.items() for member in members}

    def of(self, monitor: int) -> slice:
        return slice(self.starts[monitor], self.starts[monitor + 1])

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Monitors x modes, from one value per link."""
        return sparse.csr_array((values, self.mode, self.starts), (len(self.monitors), len(self.modes)), copy=True)

    @cached_property
    def escape(self) -> np.ndarray:
        """P(the mode fails to trip the monitor)."""
        return (1 - self.detection) / (1 - self.false_alarm[self.monitor])

    @cached_property
    def weights(self) -> np.ndarray:
        """States x links: the log-likelihood ratio when the monitor exonerates, indicts or is silent."""
        with np.errstate(divide="ignore"):
            ratios = [self.escape, self.detection / self.false_alarm[self.monitor], np.ones(len(self.mode))]
            return np.log(ratios)

    @cached_property
    def by_mode(self) -> list[np.ndarray]:
        """Each mode's links."""
        order = np.argsort(self.mode, kind="stable")
        return np.split(order, np.searchsorted(self.mode[order], np.arange(1, len(self.modes))))

    def after_exonerations(self, states: np.ndarray, strict: bool = False) -> np.ndarray:
        """Each mode's probability given one flight's exonerating monitors alone. With `strict`, one rules it out."""
        cleared = states[self.monitor] == EXONERATES
        present = self.prior.copy()
        np.multiply.at(present, self.mode[cleared], 0 if strict else self.escape[cleared])
        total = present + (1 - self.prior)
        if not (strict or total.all()) or np.any(states[self.false_alarm == 1] == EXONERATES):
            raise ImpossibleEvidence
        return present / np.maximum(total, 1e-300)

    def effective(self, states: np.ndarray) -> np.ndarray:
        """Flights x monitors, with each compound monitor speaking in place of its members."""
        states = states.copy() if self.compounds else states
        for compound, (members, needs_all) in self.compounds.items():
            own = states[:, compound]
            states[:, compound] = np.where(own != SILENT, own, combined(states[:, members], needs_all))
            states[np.ix_(states[:, compound] != SILENT, members)] = SILENT
        return states


def combined(members: np.ndarray, needs_all: bool) -> np.ndarray:
    """A compound monitor is silent unless all of its members report, so that none of their evidence is lost."""
    verdict = members.min(axis=-1) if needs_all else members.max(axis=-1)
    return np.where((members == SILENT).any(axis=-1), SILENT, verdict)
