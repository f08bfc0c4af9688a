"""Following each engine's level, drift and shifted sensors from flight to flight."""

from dataclasses import dataclass, fields

import numpy as np

from refmodel import parallel
from refmodel.data.fleet import REPAIR, Maintenance
from refmodel.data.indicators.causes import Causes
from refmodel.data.indicators.changes import START
from refmodel.data.indicators.constants import OUTLIER, UNLEARNED_SCATTER
from refmodel.data.indicators.detector import Change, Detector
from refmodel.data.indicators.engine_states import EngineStates, clear_drift, maintain, map_arrays, named_arrays
from refmodel.data.indicators.gaps import sum_out
from refmodel.data.indicators.kalman import DRIFT, GROWTH, LEVEL, advance, observe
from refmodel.data.indicators.repairs import repair
from refmodel.data.indicators.robust import outlier_limit
from refmodel.data.indicators.signatures import Signatures
from refmodel.data.indicators.wear import Wear
from refmodel.data.timeline import Timeline

_CELLS = 4096  # Engines x axes that are filtered side by side. Their state then stays in the processor's cache.


@dataclass
class Flights:
    """What the tracker is told of each flight."""

    reading: np.ndarray  # Flights x axes. A missing sensor counts as 0.
    unknown: np.ndarray  # Flights x inputs: the variance of each input that is missing.
    noise: np.ndarray  # Flights x axes: its variance. Infinite for a flight that says nothing.
    elapsed: np.ndarray  # Flights since the one before; NaN at the start of a record.
    stamp: np.ndarray
    maintenance: Maintenance


@dataclass
class Track:
    """The estimate after each flight. It includes the likeliest change that is not yet confirmed."""

    reading: np.ndarray  # Flights x axes, with what was missing filled in.
    wear: np.ndarray  # Flights x axes: the level of this engine if it were healthy, with sound sensors.
    shift: np.ndarray  # Flights x inputs: how far each reads off, in its own deviations.
    changed: np.ndarray  # Flights: the probability that there is any drift.
    confirmed: np.ndarray  # Flights: the drift is beyond doubt, or once was.
    turn: np.ndarray  # Flights: that drift has likely just taken a new direction.
    by_mode: np.ndarray  # Flights x modes: the probability of an unconfirmed change along each signature.
    drift: np.ndarray  # Flights x axes, if there is; as are the next four.
    variance: np.ndarray
    growth: np.ndarray
    onset: np.ndarray  # Flights: when the drift began.
    latest_onset: np.ndarray  # Flights: when it last changed course.

    @staticmethod
    def empty(flights: Flights, modes: int) -> "Track":
        rows = len(flights.reading)
        shapes: dict[str, tuple[int, ...]] = {"shift": flights.unknown.shape, "by_mode": (rows, modes)}
        shapes |= dict.fromkeys(("reading", "wear", "drift", "variance", "growth"), flights.reading.shape)
        return Track(**{field.name: np.empty(shapes.get(field.name, (rows,))) for field in fields(Track)})


class Tracker:
    def __init__(self, wear: Wear, signatures: Signatures, causes: Causes) -> None:
        self.wear, self.signatures, self.causes = wear, signatures, causes
        self.detector = Detector(causes, signatures)
        self.new_engine = EngineStates.new_engine(wear, len(causes.input_effect))

    def follow(self, flights: Flights, engines: Timeline) -> Track:
        """Engines go side by side, the longest first, so that those still flying are always the first few."""
        axes = flights.reading.shape[1]
        track = Track.empty(flights, len(self.signatures.names))
        stored = (
            map_arrays(self.new_engine, lambda name, new: engines.initial(name, new[..., 0]))
            if engines.memory
            else None
        )
        order = np.argsort(-engines.lengths, kind="stable")
        for block in parallel.blocks(len(order), _CELLS // axes):
            self._follow_group(order[block], flights, engines, stored, track)
        for name, last in named_arrays(stored).items() if stored else ():
            engines.keep(name, last)
        return track

    def _follow_group(
        self, group: np.ndarray, flights: Flights, engines: Timeline, stored: EngineStates | None, track: Track
    ) -> None:
        if stored is None:
            everyone = map_arrays(self.new_engine, lambda _, new: np.repeat(new, len(group), axis=-1))
        else:
            everyone = map_arrays(stored, lambda _, last: np.moveaxis(last[group], 0, -1).copy())
        lengths, starts, states = engines.lengths[group], engines.starts[group], everyone
        eventful = np.isnan(flights.elapsed) | flights.maintenance.done.any(axis=1)
        for offset, flying in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()):
            if flying < len(states.onset):
                states = map_arrays(everyone, lambda _, array, flying=flying: array[..., :flying])
            rows = starts[:flying] + offset
            self._step(states, flights, rows, np.flatnonzero(eventful[rows]), track)
        for name, last in named_arrays(stored).items() if stored else ():
            last[group] = np.moveaxis(named_arrays(everyone)[name], -1, 0)

    def _step(
        self, states: EngineStates, flights: Flights, rows: np.ndarray, eventful: np.ndarray, track: Track
    ) -> None:
        """One flight of each engine: predict, update, and look for a change."""
        elapsed, stamp, noise = np.nan_to_num(flights.elapsed[rows]), flights.stamp[rows], flights.noise[rows].T
        states.filter.predict(self.wear, elapsed)
        advance(states.pending, elapsed)
        states.candidates.predict(elapsed, stamp, np.flatnonzero(np.isfinite(noise[0])))
        if len(eventful):
            self._maintain(states, flights, rows, eventful)

        # A shifted input is seldom off by the same amount at every operating point.
        noise += (UNLEARNED_SCATTER * self.causes.input_effect.T @ states.shift) ** 2
        predicted = observe(states.filter.mean)
        reading, unknown = flights.reading[rows], flights.unknown[rows]
        if (gaps := np.flatnonzero(unknown.any(axis=1))).size:
            # A missing input is set to what the prediction and the other inputs imply. That must not pass for a
            # measurement, least of all while the level is uncertain.
            expected = (predicted + observe(states.pending))[:, gaps].T
            reading[gaps] = expected + sum_out(reading[gaps] - expected, self.causes.input_effect, unknown[gaps])
            lacking = np.minimum(
                unknown[gaps] @ self.causes.input_effect**2,
                (unknown[gaps] > 0) @ self.causes.direction[self.causes.faults :] ** 2,
            ).T
            noise[:, gaps] += OUTLIER**2 * lacking * observe(observe(states.filter.covariance[..., gaps]))
        innovation = reading.T - predicted
        states.candidates.update(innovation, *states.filter.update(innovation, noise))

        change = self.detector.likeliest(states.candidates, states.filter.mean[DRIFT])
        track.reading[rows] = reading
        self._record(states, change, rows, track)
        if change.confirmed.any():
            self._confirm(states, change, np.flatnonzero(change.confirmed), rows, track)

    def _record(self, states: EngineStates, change: Change, rows: np.ndarray, track: Track) -> None:
        mean, covariance, drifted = states.filter.mean, states.filter.covariance, ~np.isnan(states.onset)
        missed, likely = change.effect * change.size, change.probability > 0.5
        states.pending[:] = missed * likely
        in_engine = change.input < 0
        # An engine without confirmed drift is described by its likeliest change, however unlikely that is.
        counted = in_engine & (likely | ~drifted)
        shift = states.shift.copy()
        if (shifted := np.flatnonzero(likely & ~in_engine)).size:
            effect = self.causes.input_effect[change.input[shifted]]
            amount = np.sum(effect * change.size.T[shifted], axis=1) / np.sum(effect**2, axis=1)
            shift[change.input[shifted], shifted] += amount
            # A shift is no drift of the engine: take back what the filter's own drift has absorbed of it.
            missed[DRIFT][:, shifted] -= change.size[:, shifted]
            counted[shifted] = True
        track.wear[rows] = (
            mean[LEVEL] + change.probability * missed[LEVEL]
        ).T - states.shift.T @ self.causes.input_effect
        track.shift[rows], track.confirmed[rows], track.by_mode[rows] = shift.T, drifted, change.by_mode.T
        track.drift[rows] = (mean[DRIFT] + counted * missed[DRIFT]).T
        track.growth[rows] = (mean[GROWTH] + counted * missed[GROWTH]).T
        counted &= in_engine
        track.variance[rows] = (covariance[DRIFT, DRIFT] + counted * change.effect[DRIFT] ** 2 * change.variance).T
        track.latest_onset[rows] = np.where(counted, change.onset, states.latest_onset)
        # Drift that has gone again, or that never came to anything, does not date the next trouble.
        standing = _stands_out(mean[DRIFT], covariance[DRIFT, DRIFT])
        # A change that takes the whole drift away is a repair that nobody logged.
        gone = standing & counted & ~_stands_out(track.drift[rows].T, track.variance[rows].T)
        track.changed[rows] = np.where(drifted, 1 - gone * change.probability, change.probability * in_engine)
        track.turn[rows] = standing & change.turn & in_engine
        track.onset[rows] = np.where(standing, states.onset, track.latest_onset[rows])

    def _confirm(
        self, states: EngineStates, change: Change, engines: np.ndarray, rows: np.ndarray, track: Track
    ) -> None:
        """Move the change into the filter, and start looking for the next one."""
        effect, shifted = change.effect[..., engines], change.input[engines] >= 0
        effect[LEVEL] += shifted
        effect[DRIFT] -= shifted
        states.filter.mean[..., engines] += effect * change.size[:, engines]
        states.filter.covariance[..., engines] += effect[:, None] * effect * change.variance[:, engines]
        states.shift[:, engines] = track.shift[rows[engines]].T
        drifting = engines[~shifted]
        states.onset[drifting], states.latest_onset[drifting] = track.onset[rows[drifting]], change.onset[drifting]
        states.pending[..., engines] = 0
        states.candidates.drop(engines)
        clear_drift(states, drifting[track.changed[rows[drifting]] < 0.5])

    def _maintain(self, states: EngineStates, flights: Flights, rows: np.ndarray, engines: np.ndarray) -> None:
        """Apply the work done before these engines' flights."""
        done = flights.maintenance.done[rows[engines]]
        maintain(states, engines, done, self.wear, self.causes.input_effect)
        for engine in engines[done[:, REPAIR]]:
            row, expected = rows[engine], observe(states.filter.mean[..., engine] + states.pending[..., engine])
            (surprise,) = sum_out(flights.reading[[row]] - expected, self.causes.input_effect, flights.unknown[[row]])
            seen = surprise if np.isfinite(flights.noise[row, 0]) else None
            repair(states, engine, flights.maintenance.repaired[row], seen, self.wear, self.signatures)
        # A fault may be there from the first flight, or be left by a repair.
        starting = engines[done[:, REPAIR:].any(axis=1) | np.isnan(flights.elapsed[rows[engines]])]
        states.candidates.begin(np.full(len(starting), START), starting, flights.stamp[rows], 0.0)


def _stands_out(drift: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Engines whose drift, axes x engines, is beyond its own error."""
    return np.sum(drift**2 / (variance + 1e-12), axis=0) > outlier_limit(len(drift))
