"""Which faults explain an engine's drift. Each flight's drift is judged afresh, so a wrong guess does not last."""

from dataclasses import dataclass

import numpy as np

from refmodel import parallel
from refmodel.data.indicators.constants import BASELINE_ERROR, HEAVY_TAILS
from refmodel.data.indicators.fault_sets import FaultSets, Sets
from refmodel.data.indicators.signatures import Signatures
from refmodel.data.indicators.tracker import Track
from refmodel.data.indicators.wear import Wear
from refmodel.data.timeline import Timeline


@dataclass(frozen=True)
class Isolation:
    """The probabilities of known faults are given that there is no unknown one."""

    alone: np.ndarray  # Flights x (healthy, modes): the probability of each, given at most one fault.
    several: np.ndarray  # Flights: the probability of two faults or more.
    among_several: np.ndarray  # Flights x modes: that the mode is one of those.
    unknown: np.ndarray  # Flights: that the drift fits no known faults.
    size: np.ndarray  # Flights x modes: if the mode is present, as a multiple of its signature.
    growth: np.ndarray  # Flights x modes: of that size, per flight.
    distance: np.ndarray  # Flights: of the expected drift from none, in standard deviations.

    @property
    def present(self) -> np.ndarray:
        """Flights x modes: the probability of each, with or without others."""
        return (1 - self.several[:, None]) * self.alone[:, 1:] + self.among_several


def isolate(
    track: Track, lives: Timeline, wear: Wear, signatures: Signatures, unseen: np.ndarray, input_effect: np.ndarray
) -> Isolation:
    """`unseen`, flights x inputs, marks those that have long been missing. The drift along them is not known."""
    flights, modes = track.by_mode.shape
    weights = 1 / (HEAVY_TAILS * track.variance + BASELINE_ERROR)
    distance = track.changed * np.sqrt(np.sum(track.drift**2 * weights, axis=1))
    # While a change is unlikely, the detector's own odds are all that there is to tell.
    alone = np.column_stack([(1 - track.by_mode.sum(axis=1)).clip(0), track.by_mode])
    among_several, size, growth = np.zeros((3, flights, modes))
    result = Isolation(alone, np.zeros(flights), among_several, np.zeros(flights), size, growth, distance)
    length = np.where(signatures.length > 0, signatures.length, np.inf)
    size += 1 / length  # A fault that cannot be seen yet is about as large as the noise.

    def explain(chosen: np.ndarray, earlier: np.ndarray | None) -> None:
        for inputs, alike in _by_pattern(unseen, np.flatnonzero(chosen & (track.changed > 0.5))):
            for block in parallel.blocks(len(alike), 2**16 // ((modes + 1) * weights.shape[1])):
                rows = alike[block]
                known = None if earlier is None else earlier[rows]
                _write(FaultSets(track, rows, wear, signatures, input_effect[inputs], known), track, rows, result)

    # Once the drift has turned, a second fault is to be expected, and the first to be still there.
    turned = lives.total("turns", track.turn) > 0
    explain(~turned, None)
    first_sizes = lives.hold("first faults", size * (result.present > 0.5), np.tile(~turned[:, None], modes))
    explain(turned, np.nan_to_num(first_sizes))
    return result


def _by_pattern(unseen: np.ndarray, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows in groups that lack the same inputs."""
    lacking = unseen[rows].any(axis=1)
    patterns, pattern = np.unique(unseen[rows[lacking]], axis=0, return_inverse=True)
    groups = [(inputs, rows[lacking][pattern.ravel() == number]) for number, inputs in enumerate(patterns)]
    return [(np.zeros(unseen.shape[1], bool), rows[~lacking]), *groups]


def _write(hypotheses: FaultSets, track: Track, rows: np.ndarray, result: Isolation) -> None:
    """Normalise the hypotheses of these rows, and sum each mode over the sets that hold it."""
    singles, *larger = hypotheses.search()
    log_several = np.full(len(rows), -np.inf)
    for sets in larger:
        log_several[sets.rows] = np.logaddexp(log_several[sets.rows], _log_sum(sets.log_joint))
    # Rows x (healthy, each mode alone, several, unknown). The hypotheses share the probability of a change.
    table = np.column_stack([hypotheses.log_healthy, singles.log_joint, log_several, hypotheses.log_unknown])
    log_share = np.log(track.changed[rows]) - _log_sum(table)
    table += log_share[:, None]
    table[:, 0] = np.logaddexp(table[:, 0], np.log(1 - track.changed[rows] + 1e-300))
    log_known = _log_sum(table[:, :-1])
    result.unknown[rows], result.several[rows] = np.exp(table[:, -1]), np.exp(table[:, -2] - log_known)
    result.alone[rows] = np.exp(table[:, :-2] - _log_sum(table[:, :-2])[:, None])

    def by_mode(sets: Sets) -> np.ndarray:
        """(probability, size, growth) x rows x modes, the last two weighted by the first."""
        chance = np.exp(sets.log_joint + (log_share - log_known)[sets.rows, None])[..., None] + 1e-300
        sums = np.zeros((3, *singles.log_joint.shape))
        for total, terms in zip(sums, (chance, chance * sets.size, chance * sets.growth), strict=True):
            np.add.at(total, (sets.rows[:, None, None], sets.members), terms)
        return sums

    together = sum(map(by_mode, larger), np.zeros((3, *singles.log_joint.shape)))
    chance, size, growth = by_mode(singles) + together
    result.among_several[rows], result.size[rows], result.growth[rows] = together[0], size / chance, growth / chance


def _log_sum(logs: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(logs, axis=1)
