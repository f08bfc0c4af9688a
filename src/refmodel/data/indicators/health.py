"""One probability model of an engine's health, and what it makes of each flight."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refmodel.data.fleet import REPAIR, Fleet
from refmodel.data.indicators import screening
from refmodel.data.indicators.baseline import Residuals
from refmodel.data.indicators.causes import Causes
from refmodel.data.indicators.constants import CONFIRMATION, OUTLIER, RUN
from refmodel.data.indicators.isolation import Isolation, isolate
from refmodel.data.indicators.robust import is_sentinel, outlier_limit
from refmodel.data.indicators.signatures import Signatures
from refmodel.data.indicators.snapshot_baselines import AnyBaseline
from refmodel.data.indicators.tracker import Flights, Tracker
from refmodel.data.indicators.wear import Wear
from refmodel.data.timeline import Memory, Timeline
from refmodel.models.storage.arrays import Array

_GROSS = OUTLIER * OUTLIER  # Deviations that no fault is taken to reach before some fault has been seen to.
_ANY_READING = 1e8  # The variance of a missing sensor.


@dataclass(frozen=True)
class Health:
    """Inputs are the sensors, and then the conditions. Sensors' values are in units of their noise."""

    residuals: Residuals
    wear: np.ndarray  # Flights x sensors: the residual that this engine would show if it were healthy.
    drift: np.ndarray  # Flights x sensors: the residual less the wear. NaN where there is no usable reading.
    corrected: np.ndarray  # Flights x sensors: the residual without shifts, gaps or wild spikes. NaN if unknown.
    changed: np.ndarray  # Flights: the probability that the engine has drifted at all.
    fault_drift: np.ndarray  # Flights x sensors: the expected part of the drift that is neither noise nor a shift.
    discarded: np.ndarray  # Flights x inputs: readings that were set aside.
    suspect: np.ndarray  # Flights x inputs: shifted, stuck or lastingly impossible.
    other_unit: np.ndarray  # Flights x sensors: lastingly impossible, yet still varying.
    unobserved: np.ndarray  # Flights: the sensors that would show some fault have long given nothing usable.
    faults: Isolation
    onset: np.ndarray  # Flights: when the drift began.
    latest_onset: np.ndarray  # Flights: when it last changed course.

    @property
    def plain(self) -> np.ndarray:
        """Flights: the drift is beyond all noise."""
        return self.faults.distance**2 > outlier_limit(self.drift.shape[1])

    def lastingly_plain(self, lives: Timeline) -> np.ndarray:
        """Flights: it has been so for long enough to confirm it, or for the whole of a short life."""
        return lives.streak("plain", self.plain[:, None])[:, 0] >= np.minimum(CONFIRMATION, lives.lengths[lives.run])


@dataclass(frozen=True)
class HealthModel:
    wear: Wear
    signatures: Signatures
    stuck_after: Array  # Inputs: equal readings in a row.

    @staticmethod
    def fit(fleet: Fleet, baseline: AnyBaseline) -> "HealthModel":
        repeated = screening.repeats(np.hstack([fleet.sensors, fleet.conditions]), fleet.engines)
        stuck_after = screening.stuck_limits(repeated)
        residuals, sensors = baseline.residuals(fleet.conditions, fleet.sensors), fleet.sensors.shape[1]
        stuck = repeated >= stuck_after
        unusable = stuck[:, :sensors] | _sentinels(fleet.sensors, residuals.values, _GROSS)
        doubtful = (stuck[:, sensors:] | residuals.inferred).any(axis=1, keepdims=True)
        values = np.where(unusable | doubtful, np.nan, residuals.values)
        wear = Wear.fit(fleet, values)
        return HealthModel(wear, Signatures.fit(fleet, values, wear), stuck_after)

    @cached_property
    def _reach(self) -> np.ndarray:
        """Sensors: how far wear and the known faults can take a residual."""
        spread = np.sqrt(1 + self.wear.level_variance @ self.wear.from_axes**2)
        return OUTLIER * (spread + np.abs(self.signatures.mean).max(axis=0, initial=0))

    def follow(self, fleet: Fleet, baseline: AnyBaseline, memory: Memory | None = None) -> Health:
        engines, sensors = Timeline(fleet.engine, None, memory, "health"), fleet.sensors.shape[1]
        causes = Causes.of(self.wear, self.signatures, baseline.condition_effects)
        readings = np.hstack([fleet.sensors, fleet.conditions])
        repeated = screening.repeats(readings, engines)
        stuck = repeated >= self.stuck_after
        residuals = baseline.residuals(np.where(stuck[:, sensors:], np.nan, fleet.conditions), fleet.sensors)

        # Another unit changes a few readings by a quarter or more, and by far more than their noise and any fault do.
        far = np.abs(fleet.sensors - residuals.expected) > np.abs(residuals.expected) / 4
        impossible = far & (np.abs(residuals.values) > np.maximum(self._reach, _GROSS))
        impossible &= impossible.sum(axis=1, keepdims=True) <= sensors / 2
        unusable = stuck[:, :sensors] | impossible | _sentinels(fleet.sensors, residuals.values, self._reach)
        values = np.where(unusable, np.nan, residuals.values)
        missing = np.hstack([np.isnan(values), residuals.inferred])

        maintenance = fleet.maintenance(engines)
        spikes = screening.find_spikes(
            values, self._unknown(missing, baseline), maintenance, engines, self.wear, causes
        )
        missing |= spikes.found
        unknown = self._unknown(missing, baseline)
        unknown[:, sensors:][spikes.found[:, sensors:]] = _ANY_READING
        empty = missing[:, :sensors].sum(axis=1) == sensors
        unknown[empty] = 0
        flights = Flights(
            reading=np.where(missing[:, :sensors], 0, values) @ self.wear.to_axes,
            unknown=unknown,
            # A flight logged with a repair may show the engine before it or after it.
            noise=np.where((empty | maintenance.in_shop[:, REPAIR:].any(axis=1))[:, None], np.inf, spikes.noise),
            elapsed=self.wear.flights_in(fleet.cycle - engines.previous("cycle", fleet.cycle)),
            stamp=fleet.stamp,
            maintenance=maintenance,
        )
        track = Tracker(self.wear, self.signatures, causes).follow(flights, engines)
        unseen = stuck | (engines.streak("missing", missing) >= RUN)
        blinding = unseen & (unknown * np.sum(causes.input_effect**2, axis=1) > 1)
        faults = isolate(track, fleet.lives(memory), self.wear, self.signatures, blinding, causes.input_effect)

        from_axes = self.wear.from_axes
        wear, usable = track.wear @ from_axes, np.where(missing[:, :sensors], np.nan, track.reading @ from_axes)
        broken = np.zeros(missing.shape, bool)
        broken[:, :sensors] = engines.streak("impossible", unusable) >= RUN
        # A smaller shift is allowed for, but is not worth a visit. A coarse sensor's every digit looks like one.
        notable = np.where(self.stuck_after < screening.NEVER, OUTLIER / 2, OUTLIER**2)
        shifted = np.abs(track.shift) * np.linalg.norm(causes.input_effect, axis=1) > notable
        # A spike that wear or a fault could have reached may be the engine's own noise, which bears on its life.
        plausible = spikes.found[:, :sensors] & (np.abs(values) < self._reach)
        corrected = np.where(plausible, values, np.where(empty[:, None], np.nan, track.reading @ from_axes))
        corrected -= track.shift @ causes.input_effect @ from_axes
        return Health(
            residuals=residuals,
            wear=wear,
            drift=usable - wear,
            fault_drift=track.changed[:, None] * track.drift @ from_axes,
            corrected=corrected,
            changed=track.changed,
            discarded=missing & ~np.isnan(readings) & ~residuals.outside.any(axis=1, keepdims=True),
            suspect=stuck | broken | shifted,
            other_unit=broken[:, :sensors] & (repeated[:, :sensors] == 0) & impossible,
            unobserved=self._hides_a_fault(unseen[:, :sensors]),
            faults=faults,
            onset=track.onset,
            latest_onset=track.latest_onset,
        )

    def _hides_a_fault(self, unseen: np.ndarray) -> np.ndarray:
        """Whether, without these flights x sensors, nothing is left or a known fault would move the rest unnoticed."""
        squares = (self.signatures.mean) ** 2
        # Squared lengths: the fault is clear of the noise on all sensors, and within it on the rest.
        hidden = (~unseen @ squares.T < 1) & (squares.sum(axis=1) > OUTLIER)
        return unseen.all(axis=1) | hidden.any(axis=1)

    def _unknown(self, missing: np.ndarray, baseline: AnyBaseline) -> np.ndarray:
        """Flights x inputs: the variance of each that is missing. The other conditions tell something of one."""
        sensors = len(self.wear.to_axes)
        return missing * np.append(np.full(sensors, _ANY_READING), baseline.condition_variance)


def _sentinels(readings: np.ndarray, residuals: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
    found = np.abs(residuals) > reach
    found[found] = is_sentinel(readings[found])
    return found
