"""Proposals on links and probabilities, from how often each monitor indicts in each class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import betainc
from scipy.stats import false_discovery_control

from refmodel.models.proposals import Change, Count, Kind, Proposal
from refmodel.models.reference import NOMINAL, ReferenceSpec
from refmodel.reasoner.reference.learned_content import LEAST_LINK, rounded
from refmodel.reasoner.reference.links import Links
from refmodel.reasoner.review.labelled_flights import LabelledFlights
from refmodel.reasoner.review.rates import Rates

EXPERT_FLIGHTS = 20  # What the expert's value is worth against the data.
FALSE_DISCOVERIES = 0.02
_LEAST_SHIFT = 0.25  # In log-odds, for a refinement to be worth the expert's time.


def _at_least(rates: Rates, rate: np.ndarray) -> np.ndarray:
    """P(so many indictments or more), were `rate` the truth."""
    hits = rates.rate * rates.effective
    return np.where(hits > 0, betainc(np.maximum(hits, 1e-9), rates.effective - hits + 1, rate.clip(0, 1)), 1)


def _at_most(rates: Rates, rate: np.ndarray) -> np.ndarray:
    return _at_least(Rates(rates.flights - rates.indicted, rates.flights, rates.effective), 1 - rate)


def _discoveries(p_values: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's rule, against chance findings among many candidates."""
    found = np.zeros(tested.shape, bool)
    found[tested] = false_discovery_control(p_values[tested].clip(0, 1)) <= FALSE_DISCOVERIES
    return found


def propose_links(spec: ReferenceSpec, labelled: LabelledFlights, settled: set[str]) -> Iterator[Proposal]:
    """`settled` are the monitors that other proposals already replace."""
    links = Links(spec.failure_modes, spec.monitors)
    classes = [NOMINAL, *spec.failure_modes]
    rates = Rates.of(links.effective(labelled.states(spec, spec.monitors)), labelled, len(classes))
    # Every array from here on is classes x monitors, with the healthy class first.
    believed = np.tile(links.false_alarm, (len(classes), 1))
    linked = np.zeros(rates.flights.shape, bool)
    believed[links.mode + 1, links.monitor] = links.detection
    linked[links.mode + 1, links.monitor] = True
    refined = (rates.rate * rates.effective + EXPERT_FLIGHTS * believed) / (rates.effective + EXPERT_FLIGHTS)
    alarm = np.maximum(refined[0], rates.rate[0])
    # The false alarm is itself uncertain, so a missing link must stand clear of its upper end.
    ceiling = alarm + 1.5 * np.sqrt(
        (alarm + 1 / (rates.effective[0] + EXPERT_FLIGHTS)) / (rates.effective[0] + EXPERT_FLIGHTS)
    )
    free = np.outer(
        [True, *(not mode.pinned for mode in spec.failure_modes.values())],
        [not m.pinned and n not in settled for n, m in spec.monitors.items()],
    )
    free &= rates.flights > 0
    faults = np.arange(len(classes))[:, None] > 0
    missing = _discoveries(_at_least(rates, ceiling), free & faults & ~linked) & (
        refined > np.maximum(alarm, links.false_alarm) + LEAST_LINK / 2
    )
    missing &= rates.rate > alarm + LEAST_LINK
    two_sided = 2 * np.minimum(_at_least(rates, believed), _at_most(rates, believed))
    odds = [np.log(p.clip(1e-6) / (1 - p).clip(1e-6)) for p in (refined, believed)]
    wrong = _discoveries(two_sided, free & (linked | ~faults)) & (np.abs(odds[0] - odds[1]) > _LEAST_SHIFT)
    absent = wrong & linked & (_at_least(rates, ceiling) > 0.05) & (_at_most(rates, alarm + 2 * LEAST_LINK) < 0.1)
    for at, label in np.argwhere((missing | wrong).T).tolist():
        name = links.monitors[at]
        mode = classes[label]
        value = rounded(refined[label, at])
        old = believed[label, at]
        seen = f"{name} indicts on {rates.rate[label, at]:.1%} of {mode} flights"
        kind: Kind
        edit: dict[str, Any] = {"detects": {mode: value}}
        if label == 0:
            kind = "false alarm"
            edit = {"false_alarm": value}
            says = f"{seen}. Change its false alarm from {old:g} to {value:g}."
        elif missing[label, at]:
            kind = "add link"
            says = f"{seen}, against {rates.rate[0, at]:.1%} of nominal ones. Link them, with detection {value:g}."
        elif absent[label, at]:
            kind = "remove link"
            edit = {"unlink": [mode]}
            says = f"{seen}, much as on nominal ones, where the model expects {old:g}. Remove the link."
        else:
            kind = "detection"
            says = f"{seen}. Change its detection from {old:g} to {value:g}."
        if kind != "remove link":
            stated = f"false alarm of {old:g}" if kind == "add link" else f"{old:g}"
            says += (
                f" That blends the model's {stated}, which counts as {EXPERT_FLIGHTS} flights, with these, which "
                f"count as {rates.effective[label, at]:,.0f} independent ones."
            )
        counts = {classes[c]: rates.count(c, at) for c in (label, 0)}
        yield Proposal(
            id=f"{kind}: {name} / {mode}",
            kind=kind,
            says=says,
            change=Change(monitor=name, **edit),
            counts=counts,
        )


def fit_monitor(
    spec: ReferenceSpec, states: np.ndarray, labelled: LabelledFlights
) -> tuple[dict[str, Any], dict[str, Count]]:
    """The probabilities and counts of a monitor that the expert has given none for."""
    classes = [NOMINAL, *spec.failure_modes]
    rates = Rates.of(states[:, None], labelled, len(classes))
    alarm = (rates.indicted[0, 0] + 0.5) / (rates.flights[0, 0] + 1)
    detection = ((rates.rate * rates.effective + alarm) / (rates.effective + 1))[:, 0]
    real = (_at_least(rates, np.array(alarm))[:, 0] < 0.01) & (detection > alarm + LEAST_LINK / 2)
    modes = [(c, name) for c, name in enumerate(classes) if c and real[c] and not spec.failure_modes[name].pinned]
    probabilities = {
        "false_alarm": rounded(alarm),
        "detects": {name: rounded(detection[c]) for c, name in modes},
    }
    return probabilities, {name: rates.count(c, 0) for c, name in [*modes, (0, NOMINAL)]}
