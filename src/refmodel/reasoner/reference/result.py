"""What a reference model concludes from one flight's reports, and why."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import entr

from refmodel.names import choose
from refmodel.reasoner.reference.links import EXONERATES, INDICTS, SILENT, Links
from refmodel.reasoner.reference.w_algorithm import AmbiguityGroup, groups_for

ISOLATED, CLEARED = 0.95, 0.05  # The probabilities from which a mode is "bad", and up to which it can be "good".


@dataclass(frozen=True)
class Result:
    probabilities: pd.Series
    nominal: float  # The probability that no mode is present.
    approximate: bool
    links: Links = field(repr=False)
    states: np.ndarray = field(repr=False)
    strict: bool = field(default=False, repr=False)

    @cached_property
    def groups(self) -> list[AmbiguityGroup]:
        """The W-algorithm's groups, whichever method gave the probabilities."""
        return groups_for(self.links, self.states, self.strict)

    @property
    def ambiguity_groups(self) -> list[set[str]]:
        return [set(group.ranking) for group in self.groups]

    @property
    def status(self) -> pd.Series:
        """A mode is "good" only if a monitor has cleared it; being unlikely is not enough."""
        links, probability = self.links, self.probabilities.to_numpy()
        tested = np.bincount(links.mode, self.states[links.monitor] == EXONERATES, len(links.modes)) > 0
        good = (probability <= CLEARED) & (tested | (links.prior == 0))
        status = np.select([probability >= ISOLATED, good], ["bad", "good"], "suspect")
        return pd.Series(status, self.probabilities.index, name="status")

    @property
    def unexplained(self) -> list[str]:
        """Indicting monitors that are more likely false alarms than signs of a mode."""
        explained = {name for group in self.groups if group.false_alarm < 0.5 for name in group.monitors}
        return [name for name in self._indicting() if name not in explained]

    def explain(self, mode: str) -> pd.DataFrame:
        """Each report's log-likelihood ratio for the mode, and the indicting monitors that it leaves unexplained."""
        links = self.links
        own = links.by_mode[links.mode_index[choose(mode, links.modes, "failure mode")]]
        own = own[self.states[links.monitor[own]] != SILENT]
        weights = links.weights[self.states[links.monitor[own]], own]
        rows = {
            links.monitors[at]: (w, "for" if w > 0 else "against")
            for at, w in zip(links.monitor[own], weights, strict=True)
        }
        rows |= {name: (0.0, "unexplained") for name in self._indicting() if name not in rows}
        table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="monitor"), ["weight", "bearing"])
        return table.sort_values("weight", ascending=False, kind="stable")

    def next_monitors(self) -> pd.DataFrame:
        """The monitors yet to report, best first: the bits that each would tell about which mode it is, per cost."""
        links = self.links
        share = self.probabilities.to_numpy() / (self.probabilities.sum() + self.nominal)

        def entropy(chance: np.ndarray) -> np.ndarray:
            return (entr(chance) + entr(1 - chance)) / np.log(2)

        def expected(per_link: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
            return otherwise + links.matrix(per_link - otherwise[links.monitor]) @ share

        bits = entropy(expected(links.detection, links.false_alarm).clip(0, 1))
        bits = (bits - expected(entropy(links.detection), entropy(links.false_alarm))).clip(0)
        waiting = self.states == SILENT
        waiting[[member for member, compound in links.compound_of.items() if not waiting[compound]]] = False
        columns = {"bits": bits, "cost": links.cost, "bits_per_cost": bits / links.cost}
        table = pd.DataFrame(columns, pd.Index(links.monitors, name="monitor"))[waiting]
        return table.sort_values("bits_per_cost", ascending=False, kind="stable")

    def _indicting(self) -> list[str]:
        return [self.links.monitors[at] for at in np.flatnonzero(self.states == INDICTS)]
