"""Which modes the sensors can tell apart, and how small a fault they can find."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from refmodel.data.indicators.constants import BLOCK, CONFIRMATION, OUTLIER, UNLEARNED_SCATTER
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.indicators.signatures import unit_length
from refmodel.models import moves
from refmodel.models.reference import ReferenceSpec
from refmodel.names import key

# A fault and a stated signature each stray from the true one, so nearer directions than this overlap.
_CONFUSED = float(np.degrees(2 * np.sqrt(2) * UNLEARNED_SCATTER))


@dataclass(frozen=True)
class SignatureAnalysis:
    table: pd.DataFrame  # Per mode with a signature: its nearest other mode, the degrees to it, and `smallest_size`.
    confused: list[list[str]]  # Pairs that the sensors cannot tell apart.
    like_a_sensor: list[str]  # Modes that move one sensor alone, as a shift of that sensor would.


def analyze_signatures(spec: ReferenceSpec, indicators: Indicators | None) -> SignatureAnalysis:
    """With a baseline the sensors are weighed by their noise. Without one all count alike, and no size is known."""
    if indicators and indicators.health and spec.signatures:
        names, mean = list(indicators.health.signatures.names), indicators.health.signatures.mean
        in_axes = mean @ indicators.health.wear.to_axes
        # A step is measured over the flights that confirm it, against the level of a block of flights before.
        smallest = OUTLIER * np.sqrt(1 / CONFIRMATION + 1 / BLOCK) / np.linalg.norm(in_axes, axis=1)
    else:
        names, mean = list(spec.signatures), _without_units(spec)
        in_axes, smallest = mean, np.full(len(mean), np.nan)
    signs_only = np.array([spec.failure_modes[name].signs_only for name in names], bool)
    directions = unit_length(in_axes)
    degrees = np.degrees(np.arccos((directions @ directions.T).clip(-1, 1))) + np.diag(np.full(len(names), np.inf))
    # Signs alone say nothing of the angle: two modes differ if some sign does.
    _, pattern = np.unique(np.sign(mean), axis=0, return_inverse=True)
    same_signs = pattern.reshape(-1, 1) == pattern.ravel()
    confused = np.where(signs_only | signs_only[:, None], same_signs, degrees < _CONFUSED)
    nearest = degrees.argmin(axis=1) if len(names) > 1 else np.zeros(0, int)
    columns = {
        "nearest": [names[at] for at in nearest] or "",
        "degrees": degrees.min(axis=1) if len(names) > 1 else np.nan,
        "smallest_size": np.where(signs_only, np.nan, smallest),
    }
    return SignatureAnalysis(
        pd.DataFrame(columns, pd.Index(names, name="failure_mode")),
        [[names[one], names[other]] for one, other in np.argwhere(np.triu(confused, 1))],
        [name for name, own in zip(names, mean, strict=True) if np.count_nonzero(own) == 1],
    )


def _without_units(spec: ReferenceSpec) -> np.ndarray:
    """Modes x sensors. Percentages stand as they are. Any other change is taken against that sensor's largest."""
    rows = [
        {(key(sensor), moves.is_percent(move), moves.is_sign(move)): moves.amount(move) for sensor, move in own.items()}
        for own in spec.signatures.values()
    ]
    sensors = list(dict.fromkeys(sensor for row in rows for sensor, *_ in row))
    mean = np.zeros((len(rows), len(sensors)))
    for kind in dict.fromkeys(kind for row in rows for kind in row):
        (sensor, in_percent, _), values = kind, np.array([row.get(kind, 0) for row in rows])
        mean[:, sensors.index(sensor)] += values if in_percent else values / max(np.abs(values).max(), 1e-300)
    return mean
