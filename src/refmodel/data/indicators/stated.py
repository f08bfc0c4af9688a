"""Signatures as an expert states them, in percent, units or signs, and as the tracker needs them, in units of noise."""

from collections.abc import Mapping, Sequence

import numpy as np

from refmodel.data.indicators.constants import ENOUGH_ENGINES, OUTLIER, SINGLE_ENGINE_SCATTER, UNLEARNED_SCATTER
from refmodel.data.indicators.signatures import Signatures
from refmodel.data.indicators.snapshot_baselines import AnyBaseline
from refmodel.models import moves
from refmodel.models.moves import Move
from refmodel.models.reference import SCATTER_DIRECTIONS, FailureMode
from refmodel.models.roles import AT
from refmodel.names import key

# A smaller part of a signature's length is lost in the scatter of faults, and only clutters the file.
_LEAST_WRITTEN = UNLEARNED_SCATTER / 5


def stated_signatures(modes: Mapping[str, FailureMode], sensors: Sequence[str], baseline: AnyBaseline) -> Signatures:
    """Of the modes whose signature moves one of these sensors."""
    means = {name: in_noise(mode.signature, sensors, baseline) for name, mode in modes.items() if mode.signature}
    names = tuple(name for name, mean in means.items() if mean.any())
    signs_only = np.array([modes[name].signs_only for name in names], bool)
    scatter = np.zeros((len(names), SCATTER_DIRECTIONS, len(sensors)))
    for ways, name in zip(scatter, names, strict=True):
        stated = sorted((in_noise(way, sensors, baseline) for way in modes[name].scatter), key=lambda way: -way @ way)
        ways[: len(stated)] = np.reshape(stated, (-1, len(sensors))) / np.linalg.norm(means[name])
    return Signatures(
        names=names,
        mean=np.array([means[name] for name in names]).reshape(len(names), len(sensors)),
        scatter=scatter,
        # A fault strays from the true signature, and the stated one strays about as far.
        tolerance=np.where(signs_only, SINGLE_ENGINE_SCATTER, np.sqrt(2) * UNLEARNED_SCATTER),
        rate=np.array([modes[name].onset_rate for name in names]),
        abrupt=0.5,
        at_start=np.array([modes[name].prior for name in names]),
        engines=np.full(len(names), ENOUGH_ENGINES),
        signs_only=tuple(np.flatnonzero(signs_only).tolist()),
    )


def in_noise(signature: Mapping[str, Move], sensors: Sequence[str], baseline: AnyBaseline) -> np.ndarray:
    """Sensors. One with only a sign moves as much as the others do, or else by a plain outlier.

    A move of T48 holds for each of its snapshots that has none of its own.
    """
    by_key = {key(sensor): move for sensor, move in signature.items()}
    own = [by_key.get(key(sensor), by_key.get(key(sensor.rpartition(AT)[0]), 0.0)) for sensor in sensors]
    per_unit, per_percent = _deviations(baseline)
    amounts = np.array([moves.amount(move) for move in own]) * (per_unit > 0)
    signs = np.array([moves.is_sign(move) for move in own], bool)
    numbers = amounts * np.where([moves.is_percent(move) for move in own], per_percent, per_unit) * ~signs
    usual = np.sqrt(np.mean(numbers[numbers != 0] ** 2)) if numbers.any() else OUTLIER
    return np.where(signs, usual * amounts, numbers)


def as_moves(
    mean: np.ndarray, sensors: Sequence[str], baseline: AnyBaseline, like: Mapping[str, Move] | None = None
) -> dict[str, Move]:
    """The way back from `in_noise`. A sensor is in percent where that has a meaning, unless `like` gives units."""
    in_units = {key(sensor) for sensor, move in (like or {}).items() if isinstance(move, float)}
    per_unit, per_percent = _deviations(baseline)
    written: dict[str, Move] = {}
    for at in np.flatnonzero((np.abs(mean) > _LEAST_WRITTEN * np.linalg.norm(mean)) & (per_unit > 0)).tolist():
        share = baseline.proportional[at] and key(sensors[at]) not in in_units
        number = float(f"{mean[at] / (per_percent if share else per_unit)[at]:.3g}")
        written[sensors[at]] = moves.percent(number) if share else number
    return written


def _deviations(baseline: AnyBaseline) -> tuple[np.ndarray, np.ndarray]:
    """Sensors: the deviations of noise in one unit, and in one percent of the reading, averaged over regimes."""
    per_unit = 1 / np.where(baseline.noise > 0, baseline.noise, np.inf)
    typical = np.abs(baseline.levels)
    return per_unit.mean(axis=0), np.mean(per_unit * typical / 100, axis=0)
