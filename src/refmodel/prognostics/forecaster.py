"""Learning and forecasting remaining life."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from refmodel import parallel
from refmodel.data.baseline import Baseline
from refmodel.data.fleet import Fleet
from refmodel.data.onsets import early_baseline
from refmodel.data.parts import Spread
from refmodel.data.timeline import Memory
from refmodel.errors import InputError
from refmodel.models.forecast import Forecast
from refmodel.prognostics import ensemble
from refmodel.prognostics.curves import Curve, FailedLives
from refmodel.prognostics.ensemble import Examples, Recipe
from refmodel.prognostics.factors import Factors
from refmodel.prognostics.features import Features, levels
from refmodel.prognostics.history import History
from refmodel.prognostics.intervals import Calibration
from refmodel.prognostics.posterior import LifeGrid, LifeModel
from refmodel.progress import track

LEAST_FAILURES = 4
FAULT_INFORMATION = ("none", "pc2", "diagnosis")
_EXAMPLES_PER_LIFE, _MOST_EXAMPLES = 80, 24_000
_LEAST_PER_MODE = 2
_LEAST_CALIBRATED = 100


@dataclass(frozen=True)
class Describer:
    """From flights to the ensemble's features."""

    horizon: float
    baseline: Baseline
    factors: Factors
    features: Features
    life_model: LifeModel
    information: str = "diagnosis"

    def describe(self, history: History, rows: np.ndarray) -> np.ndarray:
        """`rows` must include the last of every life."""
        scores, age = self.factors.scores(history), history.age
        sums = self.life_model.grid.sums(scores, history.seen, age, history.lives, rows)
        summary = self.life_model.summary(sums, age[rows], history.probabilities[rows], self.horizon)
        rise = self.life_model.typical_rise(summary)
        parts = [summary, self.features.running(history, rows, self.horizon)]
        parts.append(levels(scores, rise, history, rows))
        if self.information != "none":
            parts.append(self.features.second_component(history, rows))
        if self.information == "diagnosis":
            parts.append(history.probabilities[rows])
        begun = history.lives.hold("begun", age, np.isnan(history.lives.previous("age", age)))
        parts.append(begun[rows, None] / self.horizon)  # Last, where `_starts_late` looks.
        # Rounding keeps the last digits of a sum from sending a flight down another branch.
        return np.hstack(parts).round(5).astype(np.float32)


def default_horizon(fleet: Fleet) -> float:
    """Wear rarely shows in the first 40% of a life."""
    life = np.fmax.reduceat(fleet.age() + fleet.rul, fleet.lives().starts)
    return float(f"{0.6 * np.nanmedian(life):.2g}")


def failures(fleet: Fleet) -> int:
    """The engines with a known failure, and with readings from before it."""
    return 0 if fleet.rul is None or not fleet.roles.sensors else len(np.unique(fleet.engine[fleet.rul > 0]))


def prepare(
    fleet: Fleet,
    probabilities: np.ndarray,
    fold: np.ndarray,
    horizon: float | None,
    seed: int,
    information: str = "diagnosis",
    thinning: int = 1,
) -> tuple[Describer, Examples]:
    """Describe every engine with curves fitted to the other folds. `probabilities` must be out-of-fold too."""
    baseline = early_baseline(fleet)
    history = History.of(fleet, baseline, probabilities)
    lives, life = history.lives, history.life
    horizon = horizon or default_horizon(fleet)
    factors = Factors.fit(history, len(baseline.noise))
    known = history.take(~np.isnan(life)[lives.run] & history.seen)
    origin = known.lives.engine[known.lives.starts]
    if len(np.unique(fold[lives.starts[origin]])) < 2:
        raise InputError(f"{fleet.source}: too few failed engines have readings to learn remaining life from.")
    failed = FailedLives.fit(factors.scores(known), known.age, known.life, known.lives)
    mode = _modes(known, fold[lives.starts[origin]]) if information == "diagnosis" else np.full(len(origin), -1)

    def life_model(among: np.ndarray) -> LifeModel:
        classes = np.unique(mode).tolist()
        return LifeModel(grid, tuple(Curve.fit(failed, among & (mode == c), among) for c in classes), tuple(classes))

    grid = LifeGrid.spanning(known.life)
    describer = Describer(horizon, baseline, factors, Features.fit(history), life_model(mode == mode), information)
    rng, (remaining, weight) = np.random.default_rng(seed), history.targets(horizon)
    per_life = min(_EXAMPLES_PER_LIFE, _MOST_EXAMPLES / len(life)) / thinning
    stride = max(round(len(fleet) / len(life) / max(per_life, 2)), 1)
    # Copies of some lives start in mid-life, so that the ensemble knows such records too.
    cut = np.where(rng.random(len(life)) < 0.3, lives.lengths * rng.uniform(0.1, 0.9, len(life)), np.inf)
    parts = []
    for number in np.unique(fold):
        other_folds = replace(describer, life_model=life_model(fold[lives.starts[origin]] != number))
        for whole, kept in (
            (True, fold == number),
            (False, (fold == number) & (lives.position >= cut[lives.run])),
        ):
            if kept.any():
                part, at = history.take(kept), np.flatnonzero(kept)
                chosen = (lives.position + lives.run)[at] % stride == 0
                rows = np.union1d(np.flatnonzero(chosen), part.lives.ends)
                used = chosen[rows] & (weight[at[rows]] > 0)
                at = at[rows[used]]
                columns = remaining[at] / horizon, weight[at], fold[at], np.full(len(at), whole)
                parts.append((other_folds.describe(part, rows)[used], *columns))
    return describer, Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _modes(failed: History, fold: np.ndarray) -> np.ndarray:
    """Each life's last label. Modes too rare to learn in every fold share one curve, or join the commonest."""
    last = np.nan_to_num(failed.lives.hold("label", failed.labels, failed.labels >= 0), nan=-1)
    mode = last[failed.lives.ends].astype(int)
    for label in np.unique(mode):
        mode[(mode == label) & (len(np.unique(fold[mode == label])) < _LEAST_PER_MODE)] = -1
    return mode


@dataclass(frozen=True)
class Forecaster:
    describer: Describer
    calibrations: tuple[Calibration, Calibration]  # For whole records, and for those that start in mid-life.
    members: tuple[bytes, ...] = field(repr=False)

    @staticmethod
    def fit(
        describer: Describer,
        examples: Examples,
        recipe: Recipe,
        members: int,
        seed: int,
        spread: Spread | None = None,
    ) -> "Forecaster":
        """Each member leaves one fold out, so the ensemble brings its own held-out forecasts for the intervals."""
        folds = np.unique(examples.fold).tolist()
        seeds = [seed * 1000 + member for member in range(max(members, len(folds)))]
        jobs = [(number, seeds[at :: len(folds)]) for at, number in enumerate(folds)]
        work = partial(_train, examples, recipe)
        results = spread(work, jobs) if spread else parallel.lazily(work, jobs)
        trained = list(track(results, "Training the ensemble", len(jobs)))
        held_out = np.empty(len(examples.fold))
        for number, group in zip(folds, trained, strict=True):
            rows = examples.fold == number
            held_out[rows] = ensemble.predict([*map(ensemble.load_member, group)], examples.features[rows]).mean(axis=0)
        late = _starts_late(examples.features)
        kinds = (kind | (kind.sum() < _LEAST_CALIBRATED) for kind in (~late, late))
        whole, partial_life = (Calibration.fit(held_out[k], examples.remaining[k], examples.weight[k]) for k in kinds)
        return Forecaster(describer, (whole, partial_life), tuple(member for group in trained for member in group))

    @cached_property
    def boosters(self) -> list[Any]:
        return [ensemble.load_member(member) for member in self.members]

    def is_whole(self) -> bool:
        try:
            return bool(self.boosters)
        except ValueError:
            return False

    def features(
        self, fleet: Fleet, probabilities: np.ndarray, rows: np.ndarray, memory: Memory | None = None
    ) -> np.ndarray:
        history = History.of(fleet, self.describer.baseline, probabilities, memory)
        described = np.union1d(rows, history.lives.ends)
        return self.describer.describe(history, described)[np.searchsorted(described, rows)]

    def forecast(
        self,
        fleet: Fleet,
        probabilities: np.ndarray,
        rows: np.ndarray,
        within: float | None = None,
        memory: Memory | None = None,
    ) -> Forecast:
        horizon = self.describer.horizon
        if within is not None and not 0 < within <= horizon:
            raise InputError(f"--within must be above 0 and at most the horizon, {horizon:g}; got {within:g}.")
        features = self.features(fleet, probabilities, rows, memory)
        predicted = ensemble.predict(self.boosters, features).mean(axis=0)
        whole, late = (
            [*c.interval(predicted), c.outlives(predicted), c.fails_within(predicted, (within or horizon) / horizon)]
            for c in self.calibrations
        )
        low, high, beyond, chance = np.where(_starts_late(features), late, whole)
        return Forecast(horizon, horizon * predicted, horizon * low, horizon * high, beyond, chance if within else None)


def _starts_late(features: np.ndarray) -> np.ndarray:
    return features[:, -1] > 0.15


def _train(examples: Examples, recipe: Recipe, job: tuple[int, list[int]]) -> list[bytes]:
    return ensemble.train_members(examples, recipe, *job)
