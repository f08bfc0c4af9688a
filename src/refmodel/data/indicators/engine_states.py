"""What the tracker carries from one flight to the next, and what maintenance does to it."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from refmodel.data.fleet import OVERHAUL, REPAIR, SENSOR
from refmodel.data.indicators.changes import Candidates
from refmodel.data.indicators.kalman import LEVEL, KalmanFilter
from refmodel.data.indicators.wear import Wear

T = TypeVar("T")


@dataclass
class EngineStates:
    """All that the tracker carries from one flight to the next. Engines are the last dimension."""

    filter: KalmanFilter
    candidates: Candidates
    shift: np.ndarray  # Inputs x engines: the confirmed shifts, which the filter's level includes.
    onset: np.ndarray  # Engines: of the confirmed drift; NaN if there is none.
    latest_onset: np.ndarray
    pending: np.ndarray  # STATES x axes x engines: what the unconfirmed change would add to the filter's mean.

    @staticmethod
    def new_engine(wear: Wear, inputs: int) -> "EngineStates":
        kalman, never = KalmanFilter.new_engine(wear), np.full(1, np.nan)
        candidates = Candidates.new_engine(len(wear.rate))
        return EngineStates(kalman, candidates, np.zeros((inputs, 1)), never, never.copy(), 0 * kalman.mean)


def named_arrays(value: Any, prefix: str = "") -> dict[str, np.ndarray]:
    """The arrays inside nested dataclasses, by their path."""
    if not is_dataclass(value):
        return {prefix: value}
    nested = (named_arrays(getattr(value, field.name), f"{prefix} {field.name}".strip()) for field in fields(value))
    return {name: array for arrays in nested for name, array in arrays.items()}


def map_arrays(value: T, change: Any, prefix: str = "") -> T:
    """Nested dataclasses with `change(path, array)` in place of each array."""
    if not is_dataclass(value):
        return change(prefix, value)
    inner = {f.name: map_arrays(getattr(value, f.name), change, f"{prefix} {f.name}".strip()) for f in fields(value)}
    return replace(value, **inner)  # type: ignore[type-var]


def maintain(states: EngineStates, engines: np.ndarray, done: np.ndarray, wear: Wear, input_effect: np.ndarray) -> None:
    """Apply all work but repairs. `done` is these engines x EVENT_KINDS. Only an overhaul ends a drift."""
    kalman, done = states.filter, done & (np.arange(done.shape[1]) != REPAIR)
    kalman.mean[LEVEL][:, engines] += (done @ wear.event_mean).T
    kalman.covariance[LEVEL, LEVEL][:, engines] += (done @ wear.event_variance).T

    renewed = engines[done[:, SENSOR]]
    offset = input_effect.T @ states.shift[:, renewed]
    kalman.mean[LEVEL][:, renewed] -= offset
    kalman.covariance[LEVEL, LEVEL][:, renewed] += offset**2  # It may have been another sensor that was changed.
    states.shift[:, renewed] = 0

    if (overhauled := engines[done[:, OVERHAUL]]).size:
        new = named_arrays(EngineStates.new_engine(wear, len(input_effect)))
        for name, array in named_arrays(states).items():
            array[..., overhauled] = new[name]


def clear_drift(states: EngineStates, engines: np.ndarray) -> None:
    states.filter.forget_drift(engines)
    states.onset[engines] = states.latest_onset[engines] = np.nan
