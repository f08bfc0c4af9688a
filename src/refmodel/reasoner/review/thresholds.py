"""Proposals of thresholds and of new monitors. Each must make the reasoner better on most engines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from refmodel.data.indicators.indicators import underived
from refmodel.models.proposals import Change, Proposal
from refmodel.models.reference import NOMINAL, ReferenceSpec, Threshold
from refmodel.names import find, key, listing
from refmodel.reasoner.reference.reports import past
from refmodel.reasoner.review.labelled_flights import LabelledFlights, log_score, posterior
from refmodel.reasoner.review.link_proposals import EXPERT_FLIGHTS, fit_monitor
from refmodel.reasoner.tan.bins import xlogx

_MOST_NEW = 8  # Monitors in one review, so that an expert can weigh each.
# These bound the search for the next one; it is then tested on all flights.
_MOST_CANDIDATES, _MOST_FLIGHTS = 300, 3000
_LEAST_GAIN = 0.004  # Nats per flight.
# The quantiles of an indicator that are tried as its threshold.
_LEVELS = np.concatenate([[0.005, 0.01, 0.02], np.linspace(0.05, 0.95, 31), [0.98, 0.99, 0.995]])


def _gain_is_significant(gain: np.ndarray, labelled: LabelledFlights, candidates: int) -> bool:
    """A t-test over engines, with Bonferroni's allowance for having picked the best of the candidates."""
    by_engine = np.bincount(pd.factorize(labelled.engine)[0], gain)
    if len(by_engine) < 3 or gain.mean() < _LEAST_GAIN:
        return False
    by_engine = np.sign(by_engine) * np.sqrt(np.abs(by_engine))  # A few engines gain very much, which blunts the test.
    needed = stdtrit(len(by_engine) - 1, 1 - 0.05 / candidates)
    return bool(by_engine.mean() * np.sqrt(len(by_engine)) > needed * by_engine.std(ddof=1))


@dataclass(frozen=True)
class _Cut:
    threshold: Threshold
    information: float  # About the class, in nats over all flights.
    rates: np.ndarray  # P(indicts | class).


def _cuts(indicator: str, values: np.ndarray, labels: np.ndarray, classes: int) -> list[_Cut]:
    """Round candidate thresholds, each on the side that healthy flights seldom reach."""
    known = ~np.isnan(values)
    if not known.any() or not np.ptp(values[known]):
        return []
    digits = 1 - int(np.floor(np.log10(values[known].std() / 3)))
    limits = np.unique(np.quantile(values[known], _LEVELS).round(digits))
    cells = np.bincount(
        np.searchsorted(limits, values[known]) * classes + labels[known],
        minlength=(len(limits) + 1) * classes,
    )
    below = np.cumsum(cells.reshape(-1, classes), axis=0)
    below, total = below[:-1], below[-1]
    information = sum(xlogx(side).sum(axis=1) - xlogx(side.sum(axis=1)) for side in (below, total - below))
    cuts = []
    for limit, count, nats in zip(
        limits.tolist(), below, np.asarray(information) - xlogx(total).sum() + xlogx(total.sum()), strict=True
    ):
        side, count = ("below", count) if count[0] <= total[0] / 2 else ("above", total - count)
        rates = (count + 0.5) / (total + 1)
        cuts.append(
            _Cut(
                Threshold(indicator=indicator, **{side: limit}),
                nats,
                np.where(total > 0, np.maximum(rates, rates[0]), rates[0]),
            )
        )
    return cuts


def threshold_proposals(spec: ReferenceSpec, labelled: LabelledFlights, settled: set[str]) -> Iterator[Proposal]:
    """A moved threshold changes how often a monitor indicts, so its probabilities move with it."""
    classes = len(spec.failure_modes) + 1
    members = settled | {m for monitor in spec.monitors.values() for m in monitor.members}
    for name, monitor in spec.monitors.items():
        old = monitor.when
        values = labelled.reading(monitor.when.indicator) if monitor.when else None
        if old is None or values is None or monitor.pinned or name in members or None not in (old.below, old.above):
            continue
        if (
            any(spec.failure_modes[mode].pinned for mode in monitor.detects)
            or (past(old, values) != labelled.reports[name]).any()
        ):
            continue
        side = "below" if old.above is None else "above"
        cuts = [
            c for c in _cuts(old.indicator, values, labelled.labels, classes) if getattr(c.threshold, side) is not None
        ]
        if not cuts:
            continue
        engines = len(np.unique(labelled.engine[labelled.labels > 0]))
        was = getattr(old, side)
        best = getattr(max(cuts, key=lambda cut: cut.information).threshold, side)
        # Each faulty engine counts once against the expert's value.
        moved = was + (best - was) * engines / (engines + EXPERT_FLIGHTS / 2)
        new = min((cut.threshold for cut in cuts), key=lambda t: abs(getattr(t, side) - moved))
        probabilities, counts = fit_monitor(spec, past(new, values), labelled)
        gain = _log_score_alone(past(new, values), labelled, classes) - _log_score_alone(
            past(old, values), labelled, classes
        )
        if probabilities["detects"] and _gain_is_significant(gain, labelled, len(spec.monitors)):
            unlink = [
                mode for mode in monitor.detects if mode not in probabilities["detects"] and _seen(spec, mode, labelled)
            ]
            says = (
                f"{name} tells the classes apart better at {new} than at {was:g}. The flights alone would put it at "
                f"{best:g}; the model's value counts as {EXPERT_FLIGHTS / 2:g} faulty engines against their {engines}. "
                "Move it to the round value nearest that blend, and count its probabilities afresh."
            )
            change = Change(monitor=name, when=new, unlink=unlink, **probabilities)
            yield Proposal(id=f"threshold: {name}", kind="threshold", says=says, change=change, counts=counts)


def _seen(spec: ReferenceSpec, mode: str, labelled: LabelledFlights) -> bool:
    return bool(np.sum(labelled.labels == [NOMINAL, *spec.failure_modes].index(mode)) >= EXPERT_FLIGHTS)


def _log_score_alone(states: np.ndarray, labelled: LabelledFlights, classes: int) -> np.ndarray:
    """ln P(true class | this monitor alone)."""
    table = (
        np.bincount((states + 1).astype(int) * classes + labelled.labels, minlength=3 * classes).reshape(3, -1) + 0.5
    )
    return np.log(table / table.sum(axis=1, keepdims=True))[states + 1, labelled.labels]


def new_monitors(spec: ReferenceSpec, labelled: LabelledFlights, made: list[Change]) -> Iterator[Proposal]:
    """Thresholds on unused indicators, one at a time, each judged by what it adds to those before it."""
    classes = len(spec.failure_modes) + 1
    sample = labelled.take(np.arange(0, len(labelled.labels), len(labelled.labels) // _MOST_FLIGHTS + 1))
    used = {key(monitor.when.indicator) for monitor in spec.monitors.values() if monitor.when}
    cuts = [
        c
        for name, v in labelled.readings.items()
        if key(name) not in used
        for c in _cuts(name, v, labelled.labels, classes)
    ]
    indicators = len({_monitor_name(cut.threshold) for cut in cuts})
    # A sensor's reading, residual and drift are near copies, so a refusal of one stands for all three.
    refused = {_sensor_and_side(name.removeprefix("new monitor: ")) for name in spec.rejected}
    cuts = [
        cut
        for cut in cuts
        if _sensor_and_side(_monitor_name(cut.threshold)) not in refused
        and not find(_monitor_name(cut.threshold), spec.monitors)
    ]
    rank_in_monitor = (
        pd.Series([-cut.information for cut in cuts]).groupby([_monitor_name(cut.threshold) for cut in cuts]).rank()
    )
    cuts = [cuts[at] for at in np.lexsort(([-cut.information for cut in cuts], rank_in_monitor))[:_MOST_CANDIDATES]]
    states = {id(cut): past(cut.threshold, sample.readings[cut.threshold.indicator]) for cut in cuts}
    made, failures, most = list(made), 0, len(made) + _MOST_NEW
    while cuts and failures < 3 and len(made) < most:
        belief = posterior(spec, made, sample)
        merit = log_score(posterior(spec, made, labelled), labelled)
        own = belief[np.arange(len(belief)), sample.labels]
        rows = np.arange(len(belief))

        def score_if_added(
            cut: _Cut, belief: np.ndarray = belief, own: np.ndarray = own, rows: np.ndarray = rows
        ) -> float:
            table = np.array([1 - cut.rates, cut.rates, np.ones(classes)])
            state = states[id(cut)]
            return float(
                np.log(own * table[state, sample.labels] / ((belief @ table.T)[rows, state] + 1e-300) + 1e-4).sum()
            )

        threshold = max(cuts, key=score_if_added).threshold
        probabilities, counts = fit_monitor(spec, past(threshold, labelled.readings[threshold.indicator]), labelled)
        change = Change(monitor=_monitor_name(threshold), when=threshold, **probabilities)
        cuts = [cut for cut in cuts if _monitor_name(cut.threshold) != change.monitor]
        if not _gain_is_significant(
            log_score(posterior(spec, [*made, change], labelled), labelled) - merit, labelled, indicators
        ):
            failures += 1
            continue
        says = f"A monitor for {threshold} would detect {listing(change.detects)}. Add it as {change.monitor}."
        if formula := labelled.formulas.get(threshold.indicator):
            says += f" That indicator is learned from these flights: {formula}."
        yield Proposal(id=f"new monitor: {change.monitor}", kind="new monitor", says=says, change=change, counts=counts)
        made.append(change)


def _sensor_and_side(monitor: str) -> tuple[str, str]:
    indicator, _, side = monitor.rpartition("_")
    return underived(indicator), side


def _monitor_name(threshold: Threshold) -> str:
    return f"{threshold.indicator}_{'low' if threshold.above is None else 'high'}"
