"""The trained ensemble with its distributions, and its forecasts."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from refmodel import parallel
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.parts import Spread
from refmodel.data.timeline import Memory
from refmodel.models.forecast import TIMES, Forecast
from refmodel.prognostics import ensemble
from refmodel.prognostics.blend import LEAST_EXAMPLES, Blend
from refmodel.prognostics.describer import Describer, Description
from refmodel.prognostics.ensemble import EnsembleOptions, Examples
from refmodel.prognostics.history import History
from refmodel.prognostics.intervals import Calibration
from refmodel.prognostics.limits import Risk
from refmodel.prognostics.survival import Survival
from refmodel.prognostics.training_set import TrainingSet
from refmodel.progress import track

FORECASTS_AT_ONCE = 8000  # Each holds a few kilobytes of running sums meanwhile.
DOUBT, _SOME_DOUBT = 0.75, 0.25  # Of a forecast beyond all experience; less if it already leans the likely way.
_TOO_OLD = 1.25  # Times the greatest age in training.


@dataclass(frozen=True)
class Forecaster:
    describer: Describer
    calibrations: tuple[Calibration, ...]  # For each kind of record. Format 1 has only the first two.
    members: tuple[bytes, ...] = field(repr=False)
    blend: Blend | None = None  # Without it the trees start from the curves alone.
    oldest: float | None = None

    @staticmethod
    def fit(
        training: TrainingSet, options: EnsembleOptions, members: int, seed: int, spread: Spread | None = None
    ) -> "Forecaster":
        """Each member leaves one fold out, so the ensemble brings its own held-out forecasts for the intervals."""
        describer, examples, blend, oldest = training
        described, plain, remaining, weight = examples.described, examples.plain, examples.remaining, examples.weight
        folds = np.unique(examples.fold).tolist()
        seeds = [seed * 1000 + member for member in range(max(members, len(folds)))]
        jobs = [(number, seeds[at :: len(folds)]) for at, number in enumerate(folds)]
        work = partial(_train, examples, options)
        results = spread(work, jobs) if spread else parallel.lazily(work, jobs)
        trained = list(track(results, "Training the ensemble", len(jobs)))

        trees = np.empty(len(plain))
        for number, group in zip(folds, trained, strict=True):
            rows, boosters = examples.fold == number, [*map(ensemble.load_member, group)]
            trees[rows] = ensemble.predict(boosters, described.features[rows], plain[rows]).mean(axis=0)
        if options.loss == "squared":  # Another loss is cautious on purpose, which would look like an error.
            blend = blend.with_trust(described, plain, trees, remaining, weight)
        held_out, calibrations = blend.final(described, plain, trees), []
        for kind in range(4):
            alike = (described.kind == kind, described.faulty == kind // 2, described.kind >= 0)
            rows = next((own for own in alike if own.sum() >= LEAST_EXAMPLES), alike[-1])
            calibrations.append(Calibration.fit(held_out[rows], remaining[rows], weight[rows]))
        stored = tuple(member for group in trained for member in group)
        return Forecaster(describer, tuple(calibrations), stored, blend, oldest)

    @property
    def horizon(self) -> float:
        return self.describer.horizon

    @property
    def survival(self) -> Survival | None:
        return self.describer.survival

    @cached_property
    def boosters(self) -> list[Any]:
        return [ensemble.load_member(member) for member in self.members]

    def is_whole(self) -> bool:
        try:
            return bool(self.boosters)
        except ValueError:
            return False

    def history(self, evidence: Evidence, probabilities: np.ndarray, memory: Memory | None = None) -> History:
        return History.of(evidence, probabilities, self.describer.reading, self.describer.baseline, memory)

    def by_member(self, history: History, rows: np.ndarray) -> tuple[np.ndarray, Description, Risk]:
        """Members x rows, in horizons."""
        wanted = np.union1d(rows, history.lives.ends)
        described, risk = self.describer.describe(history, wanted)
        at = np.searchsorted(wanted, rows)
        described, risk = Description(*(part[at] for part in described)), Risk(*(part[at] for part in risk))
        plain = self.blend.plain(described) if self.blend else described.features[:, 0]
        trees = ensemble.predict(self.boosters, described.features, plain)
        return self.blend.final(described, plain, trees) if self.blend else trees, described, risk

    def forecast(self, history: History, rows: np.ndarray, unknown: np.ndarray) -> Forecast:
        """`unknown` marks the rows whose fault is none that the model knows."""
        members, described, risk = self.by_member(history, rows)
        forecast = self.distribution(members.mean(axis=0), described.kind)
        # Format 1 did not keep the greatest age, but its grid of lives ends at 2.5 times the longest.
        old = history.age[rows] > _TOO_OLD * (self.oldest or self.describer.life_model.grid.lives[-1] / 2.5)
        # An engine that has outlived all experience may go on. One that is worse than all of it gains nothing.
        outlived = (old | risk.stalled) & ~risk.alarming
        forecast = forecast.doubted(outlived * (DOUBT + forecast.beyond * (_SOME_DOUBT - DOUBT)))
        forecast = forecast.at_most(Forecast.of(self.horizon, risk.failed_by), risk.alarming)
        # The readings of an unknown fault still say more than nothing, so its forecast stays.
        doubt = np.select([history.passed[rows].any(axis=1), risk.alarming, unknown], [0, _SOME_DOUBT, DOUBT])
        return forecast.widened(doubt)

    def distribution(self, predicted: np.ndarray, kind: np.ndarray) -> Forecast:
        """From forecasts in horizons."""
        failed_by = np.empty((len(predicted), len(TIMES)))
        for number, calibration in enumerate(self.calibrations):
            rows = kind % len(self.calibrations) == number
            failed_by[rows] = calibration.failed_by(predicted[rows]) if rows.any() else 0
        return Forecast(self.horizon, self.horizon * predicted, failed_by, np.zeros(len(predicted), bool))


def _train(examples: Examples, options: EnsembleOptions, job: tuple[int, list[int]]) -> list[bytes]:
    return ensemble.train_members(examples, options, *job)
