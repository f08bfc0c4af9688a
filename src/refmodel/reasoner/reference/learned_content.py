"""What was learned, in the keys of a reference model."""

from typing import Any

import numpy as np

from refmodel.data.indicators.constants import UNLEARNED_SCATTER
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.indicators.stated import as_moves
from refmodel.models.network import Network
from refmodel.names import single_faults
from refmodel.reasoner.monitoring.belief import BeliefFilter
from refmodel.reasoner.reference.links import EXONERATES, INDICTS
from refmodel.reasoner.reference.reports import spelt_state

LEAST_LINK = 0.05  # Detection above the false alarm.


def rounded(probability: float) -> float:
    """Three digits, and never a certainty."""
    return float(np.clip(float(f"{probability:.3g}"), 1e-7, 0.999))


def learned_modes(naive_bayes: Network, belief: BeliefFilter | None, indicators: Indicators) -> dict[str, Any]:
    """A class such as `hpt+lpt` is left out where its faults are modes too."""
    modes: dict[str, Any] = {}
    for at, name in enumerate(naive_bayes.classes[1:], 1):
        if {*single_faults(name)} <= {*naive_bayes.classes} - {name}:
            continue
        modes[name] = {"prior": rounded(naive_bayes.prior[at])}
        if belief:
            modes[name] = {"prior": rounded(belief.start[at]), "rate": rounded(belief.transition[0, at])}
        if indicators.health and indicators.baseline and (mean := indicators.health.signatures.mean[at - 1]).any():
            modes[name]["rate"] = rounded(indicators.health.signatures.rate[at - 1])
            modes[name]["signature"] = as_moves(mean, indicators.roles.sensors, indicators.baseline)
            modes[name]["scatter"] = [
                as_moves(way * np.linalg.norm(mean), indicators.roles.sensors, indicators.baseline)
                for way in indicators.health.signatures.scatter[at - 1]
                if np.linalg.norm(way) > UNLEARNED_SCATTER  # So much is allowed for anyway.
            ]
    return modes


def learned_monitors(naive_bayes: Network, modes: dict[str, Any]) -> dict[str, Any]:
    """Each feature whose values are a monitor's states."""
    monitors = {}
    for variable, table in zip(naive_bayes.variables, naive_bayes.tables, strict=True):
        states = np.array([spelt_state(state) for state in variable.states])
        if None in states or INDICTS not in states or EXONERATES not in states:
            continue
        by_class = table.reshape(len(naive_bayes.classes), -1)
        indicts, exonerates = (by_class[:, states == state].sum(axis=1) for state in (INDICTS, EXONERATES))
        chance = dict(zip(naive_bayes.classes, (indicts / (indicts + exonerates)).tolist(), strict=True))
        false_alarm = chance[naive_bayes.classes[0]]
        detects = {mode: rounded(chance[mode]) for mode in modes if chance[mode] > false_alarm + LEAST_LINK}
        monitors[variable.name] = {"false_alarm": rounded(false_alarm), "detects": detects}
    return monitors
