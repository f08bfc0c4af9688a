"""The trained ensemble with its intervals, and its forecasts."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from refmodel import parallel
from refmodel.data.fleet import Fleet
from refmodel.data.parts import Spread
from refmodel.data.timeline import Memory
from refmodel.errors import InputError
from refmodel.models.forecast import Forecast
from refmodel.prognostics import ensemble
from refmodel.prognostics.describer import Describer, starts_in_mid_life
from refmodel.prognostics.ensemble import EnsembleOptions, Examples
from refmodel.prognostics.history import History
from refmodel.prognostics.intervals import Calibration
from refmodel.progress import track

FORECASTS_AT_ONCE = 8000  # Each holds a few kilobytes of running sums meanwhile.
_LEAST_CALIBRATED = 100  # Examples of one kind of record. With fewer, its intervals come from all.


@dataclass(frozen=True)
class Forecaster:
    describer: Describer
    calibrations: tuple[Calibration, Calibration]  # For whole records, and for those that start in mid-life.
    members: tuple[bytes, ...] = field(repr=False)

    @staticmethod
    def fit(
        describer: Describer,
        examples: Examples,
        options: EnsembleOptions,
        members: int,
        seed: int,
        spread: Spread | None = None,
    ) -> "Forecaster":
        """Each member leaves one fold out, so the ensemble brings its own held-out forecasts for the intervals."""
        folds = np.unique(examples.fold).tolist()
        seeds = [seed * 1000 + member for member in range(max(members, len(folds)))]
        jobs = [(number, seeds[at :: len(folds)]) for at, number in enumerate(folds)]
        work = partial(_train, examples, options)
        results = spread(work, jobs) if spread else parallel.lazily(work, jobs)
        trained = list(track(results, "Training the ensemble", len(jobs)))
        held_out = np.empty(len(examples.fold))
        for number, group in zip(folds, trained, strict=True):
            rows = examples.fold == number
            held_out[rows] = ensemble.predict([*map(ensemble.load_member, group)], examples.features[rows]).mean(axis=0)
        late = starts_in_mid_life(examples.features)
        kinds = (kind | (kind.sum() < _LEAST_CALIBRATED) for kind in (~late, late))
        whole, mid_life = (Calibration.fit(held_out[k], examples.remaining[k], examples.weight[k]) for k in kinds)
        return Forecaster(describer, (whole, mid_life), tuple(member for group in trained for member in group))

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
        self, fleet: Fleet, probabilities: np.ndarray, rows: np.ndarray, memory: Memory | None = None
    ) -> Forecast:
        horizon, features = self.describer.horizon, self.features(fleet, probabilities, rows, memory)
        predicted, mid_life = ensemble.predict(self.boosters, features).mean(axis=0), starts_in_mid_life(features)
        of_whole, of_mid_life = ([*c.interval(predicted), c.outlives(predicted)] for c in self.calibrations)
        low, high, beyond = np.where(mid_life, of_mid_life, of_whole)
        return Forecast(horizon, horizon * predicted, horizon * low, horizon * high, beyond, mid_life)

    def fails_within(self, rul: np.ndarray, mid_life: np.ndarray, cycles: float) -> np.ndarray:
        """The probability of failing within so many cycles, from the fields of a forecast."""
        horizon = self.describer.horizon
        if not 0 < cycles <= horizon:
            raise InputError(f"--within must be above 0 and at most the horizon, {horizon:g}; got {cycles:g}.")
        of_whole, of_mid_life = (c.fails_within(rul / horizon, cycles / horizon) for c in self.calibrations)
        return np.where(mid_life, of_mid_life, of_whole)


def _train(examples: Examples, options: EnsembleOptions, job: tuple[int, list[int]]) -> list[bytes]:
    return ensemble.train_members(examples, options, *job)
