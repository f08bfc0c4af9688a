"""What a repair leaves of an engine's drift. The log says what was meant, and the next flight what was achieved."""

import numpy as np

from refmodel.data.fleet import REPAIR
from refmodel.data.indicators.constants import UNLEARNED_SCATTER, UNLIKELY
from refmodel.data.indicators.engine_states import EngineStates, clear_drift
from refmodel.data.indicators.kalman import DRIFT, GROWTH, LEVEL
from refmodel.data.indicators.signatures import Signatures
from refmodel.data.indicators.wear import Wear
from refmodel.names import share_a_fault


def repair(
    states: EngineStates, engine: int, named: str, surprise: np.ndarray | None, wear: Wear, signatures: Signatures
) -> None:
    """Clear the faults that a repair names, or all if it names none, unless the next flight plainly says otherwise.

    `surprise` is axes: that flight's reading less what was expected without the repair. None if it has no reading.
    """
    kalman, only = states.filter, np.array([engine])
    kalman.mean[..., engine] += states.pending[..., engine]
    likeliest = states.candidates.log_odds[:, engine].argmax()
    began = np.fmin(states.onset[engine], states.candidates.onset[likeliest, engine])
    states.pending[..., engine] = 0
    states.candidates.drop(only)
    drift, growth = kalman.mean[DRIFT:, :, engine].copy()
    jump = wear.event_variance[REPAIR]

    others = ~np.array(share_a_fault(named, signatures.names), bool)
    # A name that is no known mode could mean any of them.
    vague = bool(named) and others.all()
    outcomes = _outcomes(drift, others & ~others.all(), wear, signatures)
    # Work that removed something may have moved the level too, and how a drift splits into faults is a guess.
    removed, any_left = drift - outcomes, outcomes.any(axis=1, keepdims=True)
    split = any_left * UNLEARNED_SCATTER**2 * np.mean(removed**2, axis=1, keepdims=True)
    doubt = removed.any(axis=1, keepdims=True) * jump + split
    best = 0
    if surprise is not None:
        variance = 2 + doubt  # The noise of the flight, and as much again for the prediction.
        log_odds = -np.sum((surprise + removed) ** 2 / variance + np.log(variance), axis=1) / 2
        best = int(np.argmax(log_odds + np.log(1 if vague else UNLIKELY) * (np.arange(len(outcomes)) > 0)))

    if not outcomes[best].any():
        clear_drift(states, only)
        kalman.covariance[LEVEL, LEVEL, :, engine] += jump
        return
    # Only their sum is measured, so a free level beside a free drift would leave the fault in doubt for good.
    kalman.mean[DRIFT, :, engine] = outcomes[best]
    kalman.covariance[DRIFT, DRIFT, :, engine] += 1 + doubt[best]
    kalman.covariance[GROWTH, GROWTH, :, engine] += growth @ growth
    states.onset[engine] = began


def _outcomes(drift: np.ndarray, untouched: np.ndarray, wear: Wear, signatures: Signatures) -> np.ndarray:
    """Outcomes x axes of what may be left: first as the log has it, then nothing, everything, and all but one fault."""
    if not (signatures.names and drift.any()):
        return np.array([0 * drift, drift])
    from scipy.optimize import nnls  # It is slow to import, and seldom needed.

    directions = signatures.direction @ wear.to_axes
    parts = nnls(directions.T, drift)[0][:, None] * directions
    outcomes = np.vstack([untouched @ parts, 0 * drift, drift, parts.sum(axis=0) - parts[parts.any(axis=1)]])
    # A remainder within the noise, or within the scatter of what was mended, is no fault.
    return outcomes * (np.sum(outcomes**2, axis=1) > len(drift) + UNLEARNED_SCATTER**2 * (drift @ drift))[:, None]
