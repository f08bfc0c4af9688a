"""What fault information adds to the forecast of remaining life."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.parts import Parts
from refmodel.pipeline import learning
from refmodel.pipeline.evaluation.life_scores import fit_life_out_of_fold
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.life_learning import fit_forecaster
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import ensemble, scores
from refmodel.prognostics.describer import FAULT_INFORMATION
from refmodel.prognostics.forecaster import Forecaster
from refmodel.progress import track

SWAPPED = "swapped"  # The ensemble of the diagnosis, handed each fault as the next one.
_RESAMPLES = 2000
_MOST_SCORED = 5000  # Flights per fold, which keeps their running sums in memory.


@dataclass(frozen=True)
class Study:
    seeds: pd.DataFrame  # Per kind of fault information: every seed, then mean, best, worst and bag.
    gains: pd.DataFrame  # The diagnosis's RMSE less each rival's, with a 95% interval over engines.


@dataclass(frozen=True)
class _Arms:
    """One diagnoser, and a forecaster for each kind of fault information."""

    model: FleetModel
    forecasters: dict[str, Forecaster]

    @staticmethod
    def fit(fleet: Fleet, settings: Settings) -> "_Arms":
        model, sets = learning.training_sets(Parts.of(fleet).sample, settings, FAULT_INFORMATION)
        trained = [
            fit_forecaster(training, settings) for training in track(sets, "Training each arm", len(FAULT_INFORMATION))
        ]
        return _Arms(model, dict(zip(FAULT_INFORMATION, trained, strict=True)))

    def forecast(self, test: Fleet, last_only: bool) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
        """The truth at the scored flights, and each arm's members x those flights."""
        assert test.rul is not None
        rows = test.engines.ends if last_only else np.arange(0, len(test), len(test) // _MOST_SCORED + 1)
        rows = rows[~np.isnan(test.rul[rows])]
        evidence, handed = self.model.handed_over(self.model.read(test))
        arms = {name: (trained, handed.probabilities) for name, trained in self.forecasters.items()}
        arms[SWAPPED] = self.forecasters["diagnosis"], swapped(handed.probabilities)
        horizon = self.forecasters["diagnosis"].horizon
        members = {
            name: horizon * trained.by_member(trained.history(evidence, probabilities), rows)[0]
            for name, (trained, probabilities) in arms.items()
        }
        units = np.array(test.units, object)[test.engine[rows]]
        return pd.DataFrame({"unit": units, "true": test.rul[rows], "horizon": horizon}), members


def swapped(probabilities: np.ndarray) -> np.ndarray:
    return np.column_stack([probabilities[:, :1], np.roll(probabilities[:, 1:], 1, axis=1)])


def study(fleet: Fleet, test: Fleet | None, settings: Settings, folds: int = 5) -> Study:
    """Scored at the last flight of each test engine, or without a test set by cross-validation."""
    if test is None:
        by_fold = fit_life_out_of_fold(fleet, settings, folds, _Arms.fit).held_out(fleet)
        parts = [arms.forecast(held, last_only=False) for _, arms, held in by_fold]
    else:
        parts = [_Arms.fit(fleet, settings).forecast(test, last_only=True)]
    truth = pd.concat([table for table, _ in parts], ignore_index=True)
    raw, horizon = truth["true"].to_numpy(), float(truth["horizon"].iloc[0])
    tables, squared_errors = [], {}
    for information in (*FAULT_INFORMATION, SWAPPED):
        members = np.hstack([by_arm[information] for _, by_arm in parts])
        tables.append(_seed_scores(members, raw, horizon))
        tables[-1].insert(0, "information", information)
        squared_errors[information] = (members.mean(axis=0) - np.minimum(raw, horizon)) ** 2
    by_engine = pd.DataFrame(squared_errors).assign(flights=1).groupby(truth["unit"]).sum()
    return Study(pd.concat(tables, ignore_index=True), _gains(by_engine, settings.seed))


def _seed_scores(members: np.ndarray, raw: np.ndarray, horizon: float) -> pd.DataFrame:
    """A row per member, then their mean, best and worst, and the bag of all. `members` is members x flights."""
    capped, scale = np.minimum(raw, horizon), ensemble.tolerance(horizon)
    each = pd.DataFrame(
        [
            (
                scores.rmse(predicted, capped),
                scores.rmse(predicted, raw),
                scores.s_score(predicted / scale, raw / scale),
            )
            for predicted in (*members, members.mean(axis=0))
        ],
        [*map(str, range(1, len(members) + 1)), "bag"],
        ["rmse_capped", "rmse_raw", "s_score_raw"],
    )
    summary = each[:-1].agg(["mean", "min", "max"]).set_axis(["mean", "best", "worst"])
    return pd.concat([each[:-1], summary, each[-1:]]).rename_axis("seed").reset_index()


def _gains(by_engine: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A paired bootstrap over engines."""
    draws = np.random.default_rng(seed).multinomial(
        len(by_engine), np.full(len(by_engine), 1 / len(by_engine)), _RESAMPLES
    )
    sums = pd.DataFrame(np.vstack([np.ones(len(by_engine)), draws]) @ by_engine.to_numpy(), columns=by_engine.columns)
    rmse = np.sqrt(sums.div(sums["flights"], axis=0))
    changes = {rival: rmse["diagnosis"] - rmse[rival] for rival in ("none", "pc2", "curves", SWAPPED)}
    rows = [(rival, change[0], *change[1:].quantile([0.025, 0.975])) for rival, change in changes.items()]
    return pd.DataFrame(rows, columns=["against", "rmse_capped_change", "low", "high"])
