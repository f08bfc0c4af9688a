"""The ensemble's training examples, each described by curves that never saw its engine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.early_life import early_baseline
from refmodel.data.indicators.indicators import Evidence
from refmodel.errors import InputError
from refmodel.prognostics.blend import Blend
from refmodel.prognostics.curves import Curve, FailedLives
from refmodel.prognostics.describer import Describer, Description
from refmodel.prognostics.ensemble import Examples
from refmodel.prognostics.factors import Factors
from refmodel.prognostics.features import Features
from refmodel.prognostics.history import History, Reading
from refmodel.prognostics.limits import Limits
from refmodel.prognostics.posterior import LifeGrid, LifeModel
from refmodel.prognostics.survival import Survival

LEAST_FAILURES = 4


_EXAMPLES_PER_LIFE, _MOST_EXAMPLES = 80, 24_000  # Neighbouring flights are so alike that more add only time.


_LEAST_PER_MODE = 2  # Folds, so that a mode's curve can be fitted with any one of them held out.
_COPIED_SHARE = 0.3  # Of lives: enough to learn records that start in mid-life, too few to outweigh whole ones.
_ANY_MODE = -1


class TrainingSet(NamedTuple):
    describer: Describer  # Fitted to every life, for new engines.
    examples: Examples
    blend: Blend
    oldest: float


def default_horizon(fleet: Fleet) -> float:
    """Wear rarely shows in the first 40% of a life, or of a record that begins late."""
    lives = fleet.lives()
    life = (
        np.fmax.reduceat(fleet.cycle + fleet.rul, lives.starts) - fleet.cycle[lives.starts] + fleet.cycles_per_flight()
    )
    return float(f"{0.6 * np.nanmedian(life):.2g}")


def failures(fleet: Fleet) -> int:
    """The lives with a known failure, and with readings from before it."""
    if fleet.rul is None or not fleet.roles.sensors:
        return 0
    before = fleet.rul > 0
    ends = (fleet.engine + 1j * (fleet.cycle + fleet.rul).round())[before]  # Several stretches may lead to one failure.
    return min(len(np.unique(ends)), len(np.unique(fleet.lives().run[before])))


def enough_failures(fleet: Fleet, fold: np.ndarray) -> bool:
    """Whether remaining life can be learned with any one fold held out."""
    return all(failures(fleet.take(fold != number)) >= LEAST_FAILURES for number in np.unique(fold))


def check_failures(fleet: Fleet) -> None:
    if failures(fleet) < LEAST_FAILURES:
        remedy = "Give a rul column, --failed or --run-to-failure."
        raise InputError(f"remaining life needs sensor histories of {LEAST_FAILURES} failures. {remedy}", fleet.source)


def prepare(
    evidence: Evidence,
    labels: np.ndarray,
    probabilities: np.ndarray,
    reading: Reading,
    stated: Mapping[str, float],
    fold: np.ndarray,
    horizon: float | None,
    seed: int,
    information: str = "diagnosis",
    thinning: int = 1,
) -> TrainingSet:
    """Describe every engine with curves and limits fitted to the other folds. `probabilities` must be out-of-fold too.

    `stated` has an expert's limits of size.
    """
    fleet, tracked = evidence.fleet, evidence.indicators.baseline if evidence.health else None
    baseline = tracked or early_baseline(fleet)
    history = replace(History.of(evidence, probabilities, reading, None if tracked else baseline), labels=labels)
    factors = Factors.fit(history, len(baseline.noise))
    ended = history.take(~np.isnan(history.life)[history.lives.run] & history.seen)  # Lives of known length.
    fold_of_life = fold[history.lives.starts[ended.lives.engine[ended.lives.starts]]]
    if len(np.unique(fold_of_life)) < 2:
        raise InputError("too few failed engines have readings to learn remaining life from.", fleet.source)
    failed = FailedLives.fit(factors.scores(ended), ended.age, ended.life, ended.lives)
    per_mode = information in ("curves", "diagnosis")
    mode = _modes(ended, fold_of_life) if per_mode else np.full(len(fold_of_life), _ANY_MODE)
    grid, modes = LifeGrid.spanning(ended.life), tuple(np.unique(mode).tolist())
    horizon, features = horizon or default_horizon(fleet), Features.fit(history)

    def fit_describer(without: int | None) -> Describer:
        among, lives = fold_of_life != without, fold[history.lives.starts] != without
        curves = LifeModel(grid, tuple(Curve.fit(failed, among & (mode == each), among) for each in modes), modes)
        limits, survival = Limits.fit(history, lives, reading.classes, stated), Survival.fit(history, lives)
        own_baseline = None if tracked else baseline
        return Describer(horizon, own_baseline, factors, features, curves, information, reading, limits, survival)

    held_out = {number: fit_describer(number) for number in np.unique(fold).tolist()}
    described, remaining, weight, own_fold, whole = _examples(history, fold, held_out, horizon, seed, thinning)
    blend, plain = Blend.fit(described, remaining, weight, own_fold)
    examples = Examples(described, plain, remaining, weight, own_fold, whole)
    return TrainingSet(fit_describer(None), examples, blend, float(np.nanmax(np.append(history.life, history.age))))


def _examples(
    history: History, fold: np.ndarray, describers: dict[int, Describer], horizon: float, seed: int, thinning: int
) -> tuple[Description, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Evenly spaced flights of every life, and of some lives a second time, as if the record began in mid-life.

    They come as the fields of `Examples`, without the plain forecast.
    """
    lives, rng = history.lives, np.random.default_rng(seed)
    count = len(lives.starts)
    remaining, weight = history.targets(horizon)
    per_life = min(_EXAMPLES_PER_LIFE, _MOST_EXAMPLES / count) / thinning
    stride = max(round(len(fold) / count / max(per_life, 2)), 1)
    faulty_stride = max(round(stride * min(2 * history.faulty.mean(), 1)), 1)
    copied = rng.random(count) < _COPIED_SHARE
    copy_starts = np.where(copied, lives.lengths * rng.uniform(0.1, 0.9, count), np.inf)
    in_copy = lives.position >= copy_starts[lives.run]
    parts = []
    for number, describer in describers.items():
        for whole, kept in ((True, fold == number), (False, (fold == number) & in_copy)):
            if not kept.any():
                continue
            part, flights = history.take(kept), np.flatnonzero(kept)
            # Where faults are rare, their flights are the ones that there is most to learn from.
            chosen = (lives.position + lives.run)[flights] % np.where(part.faulty, faulty_stride, stride) == 0
            described = np.union1d(np.flatnonzero(chosen), part.lives.ends)
            used = chosen[described] & (weight[flights[described]] > 0)
            at = flights[described[used]]
            fields = (field[used] for field in describer.describe(part, described)[0])
            parts.append((*fields, remaining[at] / horizon, weight[at], fold[at], np.full(len(at), whole)))
    *fields_of_all, target, weight, own_fold, is_whole = map(np.concatenate, zip(*parts, strict=True))
    return Description(*fields_of_all), target, weight, own_fold, is_whole


def _modes(failed: History, fold: np.ndarray) -> np.ndarray:
    """Each life's last label. Modes too rare to learn in every fold share one curve."""
    last = np.nan_to_num(failed.lives.hold("label", failed.labels, failed.labels >= 0), nan=_ANY_MODE)
    mode = last[failed.lives.ends].astype(int)
    for label in np.unique(mode):
        mode[(mode == label) & (len(np.unique(fold[mode == label])) < _LEAST_PER_MODE)] = _ANY_MODE
    return mode
