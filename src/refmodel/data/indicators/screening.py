"""Setting aside readings that cannot be believed: sentinels, spikes, stuck sensors and other units."""

from dataclasses import dataclass

import numpy as np

from refmodel.data.fleet import OVERHAUL, REPAIR, Maintenance
from refmodel.data.indicators.causes import Causes
from refmodel.data.indicators.constants import CHANCE_RUN, OUTLIER, RUN
from refmodel.data.indicators.gaps import sum_out
from refmodel.data.indicators.robust import outlier_limit
from refmodel.data.indicators.wear import Wear
from refmodel.data.timeline import Timeline

NEVER = 1e18  # The repeats that mean a stuck sensor, for one so coarse that it mostly repeats.
_MEDIAN_VARIANCE = 0.45  # Of the median of three readings with unit noise.


def repeats(readings: np.ndarray, engines: Timeline) -> np.ndarray:
    """Flights x inputs: for how many flights in a row each reading has been the same as the one before."""
    return engines.streak("repeats", readings == engines.previous("last readings", readings))


def stuck_limits(repeated: np.ndarray) -> np.ndarray:
    """Inputs: the repeats that mean a stuck sensor. A coarse one repeats by chance, so its limit is longer."""
    chance = (np.sum(repeated == 1, axis=0) + 1) / (np.sum(repeated == 0, axis=0) + 2)
    limit = np.maximum(np.log(CHANCE_RUN) / np.log(chance), 2 * np.quantile(repeated[::7], 0.98, axis=0) + RUN)
    return np.where(np.mean(repeated > 0, axis=0) < 0.5, np.ceil(limit), NEVER)


@dataclass(frozen=True)
class Spikes:
    found: np.ndarray  # Flights x inputs.
    noise: np.ndarray  # Flights x axes: the variance with which to take what is left.


def find_spikes(
    residuals: np.ndarray, unknown: np.ndarray, maintenance: Maintenance, engines: Timeline, wear: Wear, causes: Causes
) -> Spikes:
    """Compare each flight with the median of the three before it, which follows a lasting change by itself.

    `residuals` is flights x sensors. `unknown`, flights x inputs, is the variance of each input that is missing.
    """
    sensors = residuals.shape[1]
    known = np.nan_to_num(engines.hold("last residuals", residuals, ~np.isnan(residuals)))
    recent = _median_of_last_three("residuals", known, engines)
    surprise = np.nan_to_num(residuals - recent) @ wear.to_axes
    gaps = np.flatnonzero(unknown.any(axis=1))
    surprise[gaps] = sum_out(surprise[gaps], causes.input_effect, unknown[gaps])

    # Until the median has caught up, a new record or new maintenance allows a new level.
    work = maintenance.done | maintenance.in_shop
    allowed = work @ wear.event_variance
    fresh = np.isnan(engines.previous("flown", np.zeros(len(work))))
    allowed[fresh | work[:, OVERHAUL]] += wear.level_variance
    repaired = work[:, REPAIR:].any(axis=1)
    allowed[repaired] += (recent[repaired] @ wear.to_axes) ** 2  # A whole fault may be gone.
    allowed += np.nan_to_num(engines.previous("allowed", allowed))
    weights = 1 / (1 + _MEDIAN_VARIANCE + allowed)

    before = np.sum(surprise**2 * weights, axis=1)
    picks = _Picks.of(surprise, weights, causes)
    left = before - picks.gain.sum(axis=1)
    # Noise may grow with a fault, or be the fault. Twice the fleet's is allowed for, since three flights are few.
    noise = np.maximum(_median_of_last_three("misfit", left / sensors, engines) / 2, 1)
    real = picks.gain > OUTLIER**2 * noise[:, None]
    found = np.zeros(unknown.shape, bool)
    flight, pick = np.nonzero(real & (picks.cause >= causes.faults))
    found[flight, picks.cause[flight, pick] - causes.faults] = True
    # A spike that seems to come with a new fault is more likely two spikes, and which two is not sure.
    doubtful = found.any(axis=1) & (real & (picks.cause < causes.faults)).any(axis=1)
    unexplained = before - np.sum(picks.gain * real, axis=1) > outlier_limit(sensors) * noise
    found[doubtful | unexplained, :sensors] = True
    # A flight that could hide a larger spike counts for that much less.
    return Spikes(found & (unknown == 0), noise[:, None] + allowed)


def _median_of_last_three(name: str, values: np.ndarray, engines: Timeline) -> np.ndarray:
    """Flights before the record count as 0."""
    lagged = [values]
    for lag in range(1, RUN + 1):
        lagged.append(np.nan_to_num(engines.previous(f"{name} {lag} back", lagged[-1]), copy=False))
    _, a, b, c = lagged
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


@dataclass(frozen=True)
class _Picks:
    """The causes that explain most of each flight's surprise, taken one after the other."""

    cause: np.ndarray  # Flights x RUN.
    gain: np.ndarray  # Flights x RUN: the squared surprise that each removes; 0 if it is no outlier.

    @staticmethod
    def of(surprise: np.ndarray, weights: np.ndarray, causes: Causes) -> "_Picks":
        picks = _Picks(np.zeros((len(surprise), RUN), int), np.zeros((len(surprise), RUN)))
        rows = np.flatnonzero(np.sum(surprise**2 * weights, axis=1) > OUTLIER**2)
        root = np.sqrt(weights[rows])
        left, taken = surprise[rows] * root, np.zeros((len(rows), 0, surprise.shape[1]))
        lengths = weights[rows] @ causes.direction.T**2  # Squared, of what the causes taken so far leave of each.
        for pick in range(min(RUN, surprise.shape[1])):
            along = (left * root) @ causes.direction.T
            gains = along**2 / np.maximum(lengths, 1e-9)
            gains[:, : causes.faults] *= along[:, : causes.faults] > 0
            best, gain = gains.argmax(axis=1), gains.max(axis=1)
            picks.cause[rows, pick], picks.gain[rows, pick] = best, np.where(gain > OUTLIER**2, gain, 0)
            # Gram-Schmidt: the part of the best cause that is new.
            new = causes.direction[best] * root
            new -= (new[:, None] @ taken.mT @ taken)[:, 0]
            new /= np.maximum(np.linalg.norm(new, axis=1, keepdims=True), 1e-12)
            left = left - new * np.sum(new * left, axis=1, keepdims=True)
            lengths = lengths - ((new * root) @ causes.direction.T) ** 2
            taken = np.concatenate([taken, new[:, None]], axis=1)
        return picks
