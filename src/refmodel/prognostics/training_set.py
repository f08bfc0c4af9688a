"""The ensemble's training examples, each described by curves that never saw its engine."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.early_life import early_baseline
from refmodel.errors import InputError
from refmodel.prognostics.curves import Curve, FailedLives
from refmodel.prognostics.describer import Describer
from refmodel.prognostics.ensemble import Examples
from refmodel.prognostics.factors import Factors
from refmodel.prognostics.features import Features
from refmodel.prognostics.history import History
from refmodel.prognostics.posterior import LifeGrid, LifeModel

LEAST_FAILURES = 4


_EXAMPLES_PER_LIFE, _MOST_EXAMPLES = 80, 24_000  # Neighbouring flights are so alike that more add only time.


_LEAST_PER_MODE = 2  # Folds, so that a mode's curve can be fitted with any one of them held out.
_COPIED_SHARE = 0.3  # Of lives: enough to learn records that start in mid-life, too few to outweigh whole ones.
_ANY_MODE = -1


class TrainingSet(NamedTuple):
    describer: Describer  # Fitted to every life, for new engines.
    examples: Examples


def default_horizon(fleet: Fleet) -> float:
    """Wear rarely shows in the first 40% of a life."""
    life = np.fmax.reduceat(fleet.age() + fleet.rul, fleet.lives().starts)
    return float(f"{0.6 * np.nanmedian(life):.2g}")


def failures(fleet: Fleet) -> int:
    """The engines with a known failure, and with readings from before it."""
    return 0 if fleet.rul is None or not fleet.roles.sensors else len(np.unique(fleet.engine[fleet.rul > 0]))


def enough_failures(fleet: Fleet, fold: np.ndarray) -> bool:
    """Whether remaining life can be learned with any one fold held out."""
    return all(failures(fleet.take(fold != number)) >= LEAST_FAILURES for number in np.unique(fold))


def check_failures(fleet: Fleet) -> None:
    if failures(fleet) < LEAST_FAILURES:
        remedy = "Give a rul column, --failed or --run-to-failure."
        raise InputError(
            f"remaining life needs sensor histories of {LEAST_FAILURES} failed engines. {remedy}", fleet.source
        )


def prepare(
    fleet: Fleet,
    probabilities: np.ndarray,
    fold: np.ndarray,
    horizon: float | None,
    seed: int,
    information: str = "diagnosis",
    thinning: int = 1,
) -> TrainingSet:
    """Describe every engine with curves fitted to the other folds. `probabilities` must be out-of-fold too."""
    baseline = early_baseline(fleet)
    history = History.of(fleet, baseline, probabilities)
    factors = Factors.fit(history, len(baseline.noise))
    ended = history.take(~np.isnan(history.life)[history.lives.run] & history.seen)  # Lives of known length.
    fold_of_life = fold[history.lives.starts[ended.lives.engine[ended.lives.starts]]]
    if len(np.unique(fold_of_life)) < 2:
        raise InputError("too few failed engines have readings to learn remaining life from.", fleet.source)
    failed = FailedLives.fit(factors.scores(ended), ended.age, ended.life, ended.lives)
    mode = _modes(ended, fold_of_life) if information == "diagnosis" else np.full(len(fold_of_life), _ANY_MODE)
    grid, modes = LifeGrid.spanning(ended.life), tuple(np.unique(mode).tolist())

    def fit_life_model(among: np.ndarray) -> LifeModel:
        return LifeModel(grid, tuple(Curve.fit(failed, among & (mode == each), among) for each in modes), modes)

    every_life = np.ones(len(mode), bool)
    horizon = horizon or default_horizon(fleet)
    describer = Describer(horizon, baseline, factors, Features.fit(history), fit_life_model(every_life), information)
    held_out = {
        number: replace(describer, life_model=fit_life_model(fold_of_life != number))
        for number in np.unique(fold).tolist()
    }
    return TrainingSet(describer, _examples(history, fold, held_out, horizon, seed, thinning))


def _examples(
    history: History, fold: np.ndarray, describers: dict[int, Describer], horizon: float, seed: int, thinning: int
) -> Examples:
    """Evenly spaced flights of every life, and of some lives a second time, as if the record began in mid-life."""
    lives, rng = history.lives, np.random.default_rng(seed)
    count = len(lives.starts)
    remaining, weight = history.targets(horizon)
    per_life = min(_EXAMPLES_PER_LIFE, _MOST_EXAMPLES / count) / thinning
    stride = max(round(len(fold) / count / max(per_life, 2)), 1)
    copied = rng.random(count) < _COPIED_SHARE
    copy_starts = np.where(copied, lives.lengths * rng.uniform(0.1, 0.9, count), np.inf)
    in_copy = lives.position >= copy_starts[lives.run]
    parts = []
    for number, describer in describers.items():
        for whole, kept in ((True, fold == number), (False, (fold == number) & in_copy)):
            if not kept.any():
                continue
            part, flights = history.take(kept), np.flatnonzero(kept)
            chosen = (lives.position + lives.run)[flights] % stride == 0
            described = np.union1d(np.flatnonzero(chosen), part.lives.ends)
            used = chosen[described] & (weight[flights[described]] > 0)
            at = flights[described[used]]
            features = describer.describe(part, described)[used]
            parts.append((features, remaining[at] / horizon, weight[at], fold[at], np.full(len(at), whole)))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _modes(failed: History, fold: np.ndarray) -> np.ndarray:
    """Each life's last label. Modes too rare to learn in every fold share one curve."""
    last = np.nan_to_num(failed.lives.hold("label", failed.labels, failed.labels >= 0), nan=_ANY_MODE)
    mode = last[failed.lives.ends].astype(int)
    for label in np.unique(mode):
        mode[(mode == label) & (len(np.unique(fold[mode == label])) < _LEAST_PER_MODE)] = _ANY_MODE
    return mode
