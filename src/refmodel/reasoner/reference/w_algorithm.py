"""The W-algorithm: several single-fault hypotheses, kept up to date one report at a time."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from refmodel.errors import ImpossibleEvidence
from refmodel.names import choose
from refmodel.reasoner.reference.links import EXONERATES, INDICTS, SILENT, Links, combined
from refmodel.reasoner.reference.reports import state_of

_CONTENDER = 0.01  # A mode stays in a group while it is at least this likely against the leader.
_CERTAIN = 80.0  # The log-odds that stands for a probability of exactly 1.


@dataclass(frozen=True)
class AmbiguityGroup:
    monitors: tuple[str, ...]  # The indicting monitors that the group is to explain.
    ranking: dict[str, float]  # Its candidates' probabilities, highest first.
    false_alarm: float  # The probability that no mode is behind these monitors.
    of_interest: tuple[str, ...]  # Monitors of the candidates that have not reported.


class WReasoner:
    """A report costs time in proportion to the open groups, whatever the size of the model.

    Groups depend on the reports now standing, not on their order. With `strict`, as in the paper, a mode is
    out once one of its monitors exonerates it, or once it fails to explain a monitor of its group.
    """

    def __init__(self, links: Links, strict: bool = False) -> None:
        self.links, self.strict = links, strict
        self.prior = links.prior  # Each mode's probability before this flight's reports.
        self._reported: dict[int, int] = {}
        self._states: dict[int, int] = {}  # With compound monitors speaking for their members.
        self._indicting: set[int] = set()

    def report(self, monitor: str, state: object) -> list[AmbiguityGroup]:
        """Take one report, which replaces that monitor's last, and return the open groups."""
        links = self.links
        at = links.monitor_index[
            monitor if monitor in links.monitor_index else choose(monitor, links.monitors, "monitor")
        ]
        self._reported[at] = state_of(state, monitor)
        changed, compound = {at: self._reported[at]}, links.compound_of.get(at, at)
        if compound in links.compounds:
            members, needs_all = links.compounds[compound]
            own = [self._reported.get(member, SILENT) for member in members]
            joint = self._reported.get(compound, SILENT)
            joint = int(combined(np.array(own), needs_all)) if joint == SILENT else joint
            changed = {compound: joint} | {
                m: s if joint == SILENT else SILENT for m, s in zip(members, own, strict=True)
            }
        self.set_states(changed)
        return self.groups()

    def set_states(self, states: Mapping[int, int]) -> None:
        """Set monitors' effective states, by position."""
        self._states.update(states)
        self._indicting = (self._indicting - states.keys()) | {at for at, s in states.items() if s == INDICTS}

    def groups(self) -> list[AmbiguityGroup]:
        links, (standing, support) = self.links, self._candidates()

        def score(mode: int, monitors: set[int]) -> float:
            return standing[mode] + sum(weight for at, weight in support[mode].items() if at in monitors)

        leaders: dict[int, set[int]] = {}
        confirmed, waiting = set(), set(self._indicting)
        while pool := [mode for mode in standing if not waiting.isdisjoint(support[mode])]:
            leader = max(pool, key=lambda mode: (round(score(mode, waiting), 9), -mode))
            confirmed |= {leader} if score(leader, waiting) > 0 else set()
            leaders[leader] = waiting & support[leader].keys()
            waiting -= leaders[leader]
        if any(links.false_alarm[at] == 0 for at in waiting):
            raise ImpossibleEvidence
        groups = []
        for leader, own in leaders.items():
            # Rivals are judged on all the evidence that no other group has a sound explanation for.
            free = self._indicting.difference(*(leaders[other] for other in confirmed - {leader}))
            rivals = [m for m in standing if m not in confirmed - {leader} and not own.isdisjoint(support[m])]
            rivals = [mode for mode in rivals if not self.strict or own <= support[mode].keys()]
            groups.append(self._group(own, {mode: score(mode, free) for mode in rivals}))
        return groups

    def _candidates(self) -> tuple[dict[int, float], dict[int, dict[int, float]]]:
        """Abduction finds the modes behind indicting monitors; the forward step visits their other monitors.

        Returns each such mode's log-odds after its exonerations, and the weight of each monitor that indicts it.
        """
        links, standing, support = self.links, {}, {}
        for mode in sorted({mode for at in self._indicting for mode in links.mode[links.of(at)].tolist()}):
            own, prior = links.by_mode[mode], self.prior[mode]
            monitors = links.monitor[own].tolist()
            states = [self._states.get(at, SILENT) for at in monitors]
            reports = list(zip(monitors, states, links.weights[states, own].tolist(), strict=True))
            against = sum(weight for _, state, weight in reports if state == EXONERATES)
            if prior > 0 and against > -math.inf and not (self.strict and EXONERATES in states):
                standing[mode] = against + (math.log(prior / (1 - prior)) if prior < 1 else _CERTAIN)
                support[mode] = {at: min(weight, _CERTAIN) for at, state, weight in reports if state == INDICTS}
        return standing, support

    def _group(self, own: Iterable[int], scores: dict[int, float]) -> AmbiguityGroup:
        links, best = self.links, max(scores.values())
        peak = max(best, 0)
        total = math.exp(-peak) + sum(math.exp(score - peak) for score in scores.values())
        members = [
            m for m in sorted(scores, key=lambda m: -round(scores[m], 9)) if scores[m] >= best + math.log(_CONTENDER)
        ]
        watched = {at for mode in members for at in links.monitor[links.by_mode[mode]].tolist()}
        return AmbiguityGroup(
            tuple(links.monitors[at] for at in sorted(own)),
            {links.modes[mode]: math.exp(scores[mode] - peak) / total for mode in members},
            math.exp(-peak) / total,
            tuple(
                links.monitors[at]
                for at in sorted(watched)
                if self._reported.get(at, self._states.get(at, SILENT)) == SILENT
            ),
        )


def groups_for(links: Links, states: np.ndarray, strict: bool = False) -> list[AmbiguityGroup]:
    reasoner = WReasoner(links, strict)
    reasoner.set_states(dict(enumerate(states.tolist())))
    return reasoner.groups()


def probabilities(links: Links, states: np.ndarray, groups: list[AmbiguityGroup], strict: bool = False) -> np.ndarray:
    """Nominal, then each mode. A mode in no group keeps its prior, less what its monitors clear."""
    present = links.after_exonerations(states, strict)
    ranked = sorted((p, links.mode_index[mode]) for group in groups for mode, p in group.ranking.items())
    present[[mode for _, mode in ranked]] = 0
    nominal = np.prod(1 - present) * math.prod(group.false_alarm for group in groups)
    for probability, mode in ranked:
        present[mode] = probability
    return np.append(nominal, present)
