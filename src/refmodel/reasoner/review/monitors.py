"""Proposals of thresholds and of new monitors. Each must make the reasoner better on most engines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from refmodel.data.bins import xlogx
from refmodel.data.codes import Column
from refmodel.models.network import Network
from refmodel.models.proposals import Change, Proposal
from refmodel.models.reference import NOMINAL, ReferenceSpec, Threshold
from refmodel.names import find, key, listing
from refmodel.reasoner.reference.links import INDICTS, SILENT, combined
from refmodel.reasoner.reference.reports import past
from refmodel.reasoner.review.cases import Cases, posterior
from refmodel.reasoner.review.probabilities import EXPERT_FLIGHTS, fitted
from refmodel.reasoner.tan.fitting import fit_network
from refmodel.reasoner.tan.options import NetworkOptions

_MOST_NEW, _MOST_CANDIDATES, _MOST_FLIGHTS = 8, 300, 3000
_LEAST_GAIN = 0.004  # Nats per flight.
_LEAST_EDGE = 10.0  # BIC gain.
_LEVELS = np.concatenate([[0.005, 0.01, 0.02], np.linspace(0.05, 0.95, 31), [0.98, 0.99, 0.995]])


def _merit(probabilities: np.ndarray, cases: Cases) -> np.ndarray:
    """The log-probability given to each flight's true class, floored so that no single flight decides."""
    return np.log(probabilities[np.arange(len(cases.labels)), cases.labels] + 1e-4)


def _convincing(gain: np.ndarray, cases: Cases, candidates: int) -> bool:
    """A t-test over engines, with Bonferroni's allowance for having picked the best of the candidates."""
    by_engine = np.bincount(pd.factorize(cases.engine)[0], gain)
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


def threshold_proposals(spec: ReferenceSpec, cases: Cases) -> Iterator[Proposal]:
    """A moved threshold changes how often a monitor indicts, so its probabilities move with it."""
    classes = len(spec.failure_modes) + 1
    members = {m for monitor in spec.monitors.values() for m in monitor.members}
    for name, monitor in spec.monitors.items():
        old = monitor.when
        values = cases.reading(monitor.when.indicator) if monitor.when else None
        if old is None or values is None or monitor.pinned or name in members or None not in (old.below, old.above):
            continue
        if (
            any(spec.failure_modes[mode].pinned for mode in monitor.detects)
            or (past(old, values) != cases.reports[name]).any()
        ):
            continue
        side = "below" if old.above is None else "above"
        cuts = [
            c for c in _cuts(old.indicator, values, cases.labels, classes) if getattr(c.threshold, side) is not None
        ]
        if not cuts:
            continue
        engines = len(np.unique(cases.engine[cases.labels > 0]))
        was = getattr(old, side)
        best = getattr(max(cuts, key=lambda cut: cut.information).threshold, side)
        # Each faulty engine counts once against the expert's value.
        moved = was + (best - was) * engines / (engines + EXPERT_FLIGHTS / 2)
        new = min((cut.threshold for cut in cuts), key=lambda t: abs(getattr(t, side) - moved))
        probabilities, counts = fitted(spec, past(new, values), cases)
        gain = _own_merit(past(new, values), cases, classes) - _own_merit(past(old, values), cases, classes)
        if probabilities["detects"] and _convincing(gain, cases, len(spec.monitors)):
            unlink = [
                mode for mode in monitor.detects if mode not in probabilities["detects"] and _seen(spec, mode, cases)
            ]
            says = (
                f"{name} tells the classes apart better at {new} than at {was:g}. Move it, and refit its probabilities."
            )
            change = Change(monitor=name, when=new, unlink=unlink, **probabilities)
            yield Proposal(id=f"threshold: {name}", kind="threshold", says=says, change=change, counts=counts)


def _seen(spec: ReferenceSpec, mode: str, cases: Cases) -> bool:
    return bool(np.sum(cases.labels == [NOMINAL, *spec.failure_modes].index(mode)) >= EXPERT_FLIGHTS)


def _own_merit(states: np.ndarray, cases: Cases, classes: int) -> np.ndarray:
    """ln P(true class | this monitor alone)."""
    table = np.bincount((states + 1).astype(int) * classes + cases.labels, minlength=3 * classes).reshape(3, -1) + 0.5
    return np.log(table / table.sum(axis=1, keepdims=True))[states + 1, cases.labels]


def new_monitors(spec: ReferenceSpec, cases: Cases, made: list[Change]) -> Iterator[Proposal]:
    """Thresholds on unused indicators, one at a time, each judged by what it adds to those before it."""
    classes = len(spec.failure_modes) + 1
    sample = cases.take(np.arange(0, len(cases.labels), len(cases.labels) // _MOST_FLIGHTS + 1))
    used = {key(monitor.when.indicator) for monitor in spec.monitors.values() if monitor.when}
    cuts = [
        c for name, v in cases.readings.items() if key(name) not in used for c in _cuts(name, v, cases.labels, classes)
    ]
    indicators = len({_title(cut.threshold) for cut in cuts})
    cuts = [
        cut
        for cut in cuts
        if f"new monitor: {_title(cut.threshold)}" not in spec.rejected
        and not find(_title(cut.threshold), spec.monitors)
    ]
    by_title = pd.Series([-cut.information for cut in cuts]).groupby([_title(cut.threshold) for cut in cuts]).rank()
    cuts = [cuts[at] for at in np.lexsort(([-cut.information for cut in cuts], by_title))[:_MOST_CANDIDATES]]
    states = {id(cut): past(cut.threshold, sample.readings[cut.threshold.indicator]) for cut in cuts}
    made, failures, most = list(made), 0, len(made) + _MOST_NEW
    while cuts and failures < 3 and len(made) < most:
        belief = posterior(spec, made, sample)
        merit = _merit(posterior(spec, made, cases), cases)
        own = belief[np.arange(len(belief)), sample.labels]
        rows = np.arange(len(belief))

        def promise(cut: _Cut, belief: np.ndarray = belief, own: np.ndarray = own, rows: np.ndarray = rows) -> float:
            table = np.array([1 - cut.rates, cut.rates, np.ones(classes)])
            state = states[id(cut)]
            return float(
                np.log(own * table[state, sample.labels] / ((belief @ table.T)[rows, state] + 1e-300) + 1e-4).sum()
            )

        threshold = max(cuts, key=promise).threshold
        probabilities, counts = fitted(spec, past(threshold, cases.readings[threshold.indicator]), cases)
        change = Change(monitor=_title(threshold), when=threshold, **probabilities)
        cuts = [cut for cut in cuts if _title(cut.threshold) != change.monitor]
        if not _convincing(_merit(posterior(spec, [*made, change], cases), cases) - merit, cases, indicators):
            failures += 1
            continue
        says = f"A monitor for {threshold} would detect {listing(change.detects)}. Add it as {change.monitor}."
        yield Proposal(id=f"new monitor: {change.monitor}", kind="new monitor", says=says, change=change, counts=counts)
        made.append(change)


def _title(threshold: Threshold) -> str:
    return f"{threshold.indicator}_{'low' if threshold.above is None else 'high'}"


def monitor_tan(spec: ReferenceSpec, cases: Cases, readings: list[str] | None = None) -> Network:
    """The TAN over the monitors that report, and any readings asked for."""
    reporting = {name: states for name, states in cases.reports.items() if (states != SILENT).any()}
    columns: dict[str, Column] = {
        n: pd.Categorical.from_codes(s, ["exonerates", "indicts"]) for n, s in reporting.items()
    }
    columns |= {name: cases.readings[name] for name in readings or () if name not in columns}
    return fit_network(columns, cases.labels.astype(np.uint16), [NOMINAL, *spec.failure_modes], NetworkOptions())


def compound_monitors(spec: ReferenceSpec, cases: Cases, made: list[Change]) -> Iterator[Proposal]:
    """Two monitors joined by a TAN edge share evidence, which the reasoner would count twice."""
    taken = {name for name, monitor in spec.monitors.items() if monitor.pinned or monitor.members}
    taken |= {member for monitor in spec.monitors.values() for member in monitor.members}
    taken |= {n for n, monitor in spec.monitors.items() if any(spec.failure_modes[m].pinned for m in monitor.detects)}
    taken |= {change.monitor for change in made if change.when}
    made = list(made)
    for first, second, gain in sorted(monitor_tan(spec, cases).forest.edges, key=lambda edge: -edge[2]):
        pair = sorted((first, second), key=list(spec.monitors).index)
        identifier = f"compound monitor: {' / '.join(pair)}"
        if gain < _LEAST_EDGE or taken & set(pair) or identifier in spec.rejected:
            continue
        members, options = np.column_stack([cases.reports[name] for name in pair]), []
        for field, word in (("all_of", "and"), ("any_of", "or")):
            probabilities, counts = fitted(spec, combined(members, field == "all_of"), cases)
            change = Change.model_validate({"monitor": f"_{word}_".join(pair), field: pair, **probabilities})
            options.append((_merit(posterior(spec, [*made, change], cases), cases).sum(), word, change, counts))
        merit, word, change, counts = max(options, key=lambda option: option[0])
        if merit > _merit(posterior(spec, made, cases), cases).sum() and not find(change.monitor, spec.monitors):
            together = np.mean((members == INDICTS).all(axis=1)[(members == INDICTS).any(axis=1)])
            says = (
                f"{pair[0]} and {pair[1]} depend on each other whatever the fault (TAN gain {gain:.0f}; "
                f"{together:.0%} of their indictments coincide). Read them as one, {pair[0]} {word} {pair[1]}."
            )
            yield Proposal(id=identifier, kind="compound monitor", says=says, change=change, counts=counts)
            made.append(change)
            taken.update(pair)
