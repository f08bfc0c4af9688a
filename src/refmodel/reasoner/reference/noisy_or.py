"""Each mode's marginal with any number of modes present. Nothing is subtracted, so nothing cancels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from refmodel import parallel
from refmodel.errors import ImpossibleEvidence
from refmodel.reasoner.reference.links import INDICTS, Links
from refmodel.reasoner.reference.particles import sampled

EXACT_MONITORS = 18  # In one connected group of indicting monitors.
_STORED_CELLS = 2**23  # Forward values held at once: 64 MB.


@dataclass(frozen=True)
class Marginals:
    modes: np.ndarray
    nominal: float
    approximate: bool


def noisy_or(links: Links, states: np.ndarray) -> Marginals:
    present = links.after_exonerations(states)
    live = np.flatnonzero((states[links.monitor] == INDICTS) & (present[links.mode] > 0))
    if not links.false_alarm[np.setdiff1d(np.flatnonzero(states == INDICTS), links.monitor[live])].all():
        raise ImpossibleEvidence
    nominal, approximate = float(np.prod(1 - present)), False
    for group in _connected(links, live):
        monitors, row = np.unique(links.monitor[group], return_inverse=True)
        modes, column = np.unique(links.mode[group], return_inverse=True)
        leak = links.false_alarm[monitors]
        trips = np.zeros((len(monitors), len(modes)))
        trips[row, column] = (links.detection[group] - leak[row]) / (1 - leak[row])
        approximate |= len(monitors) > EXACT_MONITORS
        present[modes], log_evidence = (sampled if len(monitors) > EXACT_MONITORS else exact)(
            present[modes], trips, leak
        )
        nominal *= float(np.exp(np.log(leak).sum() - log_evidence)) if leak.all() else 0.0
    return Marginals(present.clip(0, 1), min(nominal, 1.0), approximate)


def _connected(links: Links, live: np.ndarray) -> list[np.ndarray]:
    """The links of each group of monitors that share modes."""
    if not len(live):
        return []
    monitor, mode = (np.unique(end[live], return_inverse=True)[1] for end in (links.monitor, links.mode))
    size = monitor.max() + mode.max() + 2  # The graph's nodes are the monitors, and then the modes.
    graph = sparse.csr_array((np.ones(len(live)), (monitor, monitor.max() + 1 + mode)), (size, size))
    count, component = connected_components(graph, directed=False)
    return [live[component[monitor] == number] for number in range(count)]


def exact(prior: np.ndarray, trips: np.ndarray, leak: np.ndarray) -> tuple[np.ndarray, float]:
    """Marginals and ln P(all indict), by a forward and a backward pass over the subsets of tripped monitors.

    `prior` is per mode and `leak` per monitor. `trips` is monitors x modes: the chance that the mode trips it.
    A mode linked to just one of the monitors acts like a false alarm of it, and needs no pass of its own.
    """
    lone = np.count_nonzero(trips, axis=0) == 1
    with np.errstate(divide="ignore"):
        log_quiet = np.log1p(-leak) + np.log1p(-trips[:, lone] * prior[lone]).sum(axis=1)
    alone = np.array([np.exp(log_quiet), -np.expm1(log_quiet)]).T  # Monitors x (quiet, tripped).
    shared, marginals = np.flatnonzero(~lone), np.empty(len(prior))
    forward = np.ones(1)
    for pair in alone:
        forward = np.outer(forward, pair).ravel()
    # Forward values are kept at the start of each stretch of modes, and redone within it.
    stretches = parallel.blocks(len(shared), max(_STORED_CELLS // len(forward), int(len(shared) ** 0.5)))
    checkpoints = [forward]
    for stretch in stretches[:-1]:
        checkpoints.append(_forward(checkpoints[-1], prior[shared[stretch]], trips[:, shared[stretch]])[-1])
    backward = np.zeros(len(forward))
    backward[-1] = 1
    for stretch, checkpoint in zip(stretches[::-1], checkpoints[::-1], strict=False):
        modes = shared[stretch]
        for mode, before in zip(
            modes[::-1], _forward(checkpoint, prior[modes[:-1]], trips[:, modes[:-1]])[::-1], strict=True
        ):
            with_mode = prior[mode] * backward
            for quiet, tripped, chance in _halves(with_mode, trips[:, mode]):
                quiet *= 1 - chance
                quiet += chance * tripped
            marginals[mode] = np.einsum("i,i", before, with_mode)
            backward *= 1 - prior[mode]
            backward += with_mode
    joint = forward * backward
    evidence = joint.sum()
    if not evidence > 0:
        raise ImpossibleEvidence
    for monitor in np.flatnonzero(trips[:, lone].any(axis=1)):
        modes = np.flatnonzero(lone & (trips[monitor] > 0))
        quiet_part, tripped_part = joint.reshape(2**monitor, 2, -1).sum(axis=(0, 2))
        marginals[modes] = _lone(
            prior[modes], trips[monitor, modes], leak[monitor], quiet_part, tripped_part / alone[monitor, 1]
        )
    return marginals / evidence, float(np.log(evidence))


def _halves(values: np.ndarray, trips: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """For each linked monitor, views of the subsets without it and with it."""
    views = ((values.reshape(2**monitor, 2, -1), trips[monitor]) for monitor in np.flatnonzero(trips))
    return [(view[:, 0], view[:, 1], chance) for view, chance in views]


def _forward(start: np.ndarray, prior: np.ndarray, trips: np.ndarray) -> list[np.ndarray]:
    steps = [start]
    for chance_present, own in zip(prior, trips.T, strict=True):
        after = chance_present * steps[-1]
        for quiet, tripped, chance in _halves(after, own):
            tripped += chance * quiet
            quiet *= 1 - chance
        after += (1 - chance_present) * steps[-1]
        steps.append(after)
    return steps


def _lone(prior: np.ndarray, trips: np.ndarray, leak: float, left_quiet: float, if_tripped: float) -> np.ndarray:
    """P(mode and evidence) for the modes that only one monitor sees."""
    with np.errstate(divide="ignore"):
        each = np.log1p(-prior * trips)
        others = np.append(0, np.cumsum(each[:-1])) + np.append(np.cumsum(each[:0:-1])[::-1], 0)
        tripped = -np.expm1(np.log1p(-leak) + others + np.log1p(-trips))
    unnoticed = np.divide(1 - trips, 1 - prior * trips, out=np.zeros(len(prior)), where=trips < 1)
    return prior * (tripped * if_tripped + unnoticed * left_quiet)
