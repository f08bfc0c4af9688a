"""Scoring remaining life, and studying what fault information adds to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.parts import Parts, chunks
from refmodel.data.tables import read_numbers
from refmodel.errors import InputError
from refmodel.files import PathLike
from refmodel.pipeline import learning
from refmodel.pipeline.model import FleetModel
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import ensemble, forecaster, scores
from refmodel.prognostics.ensemble import Examples
from refmodel.prognostics.forecaster import Describer
from refmodel.progress import track

_LAST_FLIGHTS = 30
_RESAMPLES = 2000


def with_truth(fleet: Fleet, truth: PathLike | None = None) -> Fleet:
    """A test set with its true remaining life: from a list with one number per engine, or C-MAPSS's beside it."""
    source = Path(fleet.source)
    beside = source.with_name("RUL" + source.name[4:])
    if truth is None and fleet.rul is None and source.name.startswith("test") and beside.exists():
        truth = beside
    if truth is None:
        if not forecaster.failures(fleet):
            raise InputError(f"{fleet.source} has no true remaining life. Give it a rul column, or give --truth FILE.")
        return fleet
    left = read_numbers(truth)
    if len(left) != len(fleet.units):
        raise InputError(f"{truth} has {len(left)} numbers, but {fleet.source} has {len(fleet.units)} engines.")
    return replace(fleet, rul=(left + fleet.cycle[fleet.engines.ends])[fleet.engine] - fleet.cycle)


def forecasts(model: FleetModel, fleet: Fleet, last_only: bool = False) -> pd.DataFrame:
    """Every flight with a known remaining life, or each engine's last, beside its forecast."""
    if model.forecaster is None or fleet.rul is None:
        raise InputError("scoring needs a model with remaining life, and engines with a known failure.")
    tables = []
    for part in (fleet.take(rows).aligned(model.roles) for rows in chunks(fleet, 8000)):
        handed = np.nan_to_num(model.judge(part, model.handoff_method).probabilities)
        rows = part.engines.ends if last_only else np.arange(len(part))
        forecast = model.forecaster.forecast(part, handed, rows)
        true = np.asarray(part.rul)[rows]
        columns = {"unit": np.array(part.units, object)[part.engine[rows]], "true": true, "rul": forecast.rul}
        tables.append(pd.DataFrame(columns | {"low": forecast.low, "high": forecast.high, "horizon": forecast.horizon}))
    return pd.concat(tables, ignore_index=True).dropna(subset="true")


def held_out_forecasts(fleet: Fleet, settings: Settings, folds: int) -> pd.DataFrame:
    """Modes, diagnosis, curves, ensemble and intervals are all learned inside each fold."""
    tables = []
    for training, test, shared in _splits(fleet, settings, folds):
        tables.append(forecasts(learning.learn(training, shared), test))
    return pd.concat(tables, ignore_index=True)


def _splits(fleet: Fleet, settings: Settings, folds: int) -> Iterator[tuple[Fleet, Fleet, Settings]]:
    _check_failures(fleet)
    fold = assign_folds(fleet.labels, folds, fleet.engine, settings.seed)
    shared = replace(settings, horizon=settings.horizon or forecaster.default_horizon(fleet))
    for number in track(np.unique(fold).tolist(), "Cross-validating"):
        if forecaster.failures(fleet.take(fold != number)) < forecaster.LEAST_FAILURES:
            raise InputError(f"{fleet.source}: with a fold held out, too few failed engines remain. Add engines.")
        yield fleet.take(fold != number), fleet.take(fold == number), shared


def _check_failures(fleet: Fleet) -> None:
    if forecaster.failures(fleet) < forecaster.LEAST_FAILURES:
        raise InputError(
            f"{fleet.source}: remaining life needs sensor histories of {forecaster.LEAST_FAILURES} failed engines. "
            "Give a rul column, --failed or --run-to-failure."
        )


def score(table: pd.DataFrame, last_only: bool) -> dict[str, Any]:
    """A test set is scored at each engine's last flight, as published results are; folds at every flight."""
    horizon, engine = float(table["horizon"].iloc[0]), table["unit"].to_numpy()
    paths = table["rul"].to_numpy(), table["true"].clip(upper=horizon).to_numpy()
    scored = table.groupby("unit", sort=False).tail(1) if last_only else table
    predicted, raw = scored["rul"].to_numpy(), scored["true"].to_numpy()
    capped, scale = np.minimum(raw, horizon), ensemble.tolerance(horizon)
    covered = ((scored["low"] <= capped + 1e-6) & (capped - 1e-6 <= scored["high"])).to_numpy()
    result: dict[str, Any] = {"scored": "each engine's last flight" if last_only else "every flight"}
    result |= {"forecasts": len(scored), "horizon": horizon}
    for labels, true in (("raw", raw), ("capped", capped)):
        result |= {
            f"rmse_{labels}": scores.rmse(predicted, true),
            f"s_score_{labels}": scores.s_score(predicted / scale, true / scale),
        }
    return result | {
        "coverage": 100 * covered.mean(),
        f"coverage_last_{_LAST_FLIGHTS}": 100 * covered[raw <= _LAST_FLIGHTS].mean()
        if any(raw <= _LAST_FLIGHTS)
        else np.nan,
        "width": (scored["high"] - scored["low"]).mean(),
        "alpha_lambda": 100 * scores.alpha_lambda(*paths, engine, horizon),
        "prognostic_horizon": scores.prognostic_horizon(*paths, engine, horizon),
    }


@dataclass(frozen=True)
class Groundwork:
    """What comes before the ensemble, shared by the variants of a search or study."""

    fleet: Fleet
    handed: np.ndarray
    fold: np.ndarray
    settings: Settings

    @staticmethod
    def lay(fleet: Fleet | Parts, settings: Settings) -> "Groundwork":
        ensemble.check_device(settings.device)
        _check_failures(sample := Parts.of(fleet).sample)
        fleet = learning.labelled(sample, settings)
        fold = assign_folds(fleet.labels, learning.FOLDS, fleet.engine, settings.seed)
        return Groundwork(fleet, learning.held_out(fleet, fold, settings, None)[0], fold, settings)

    def examples(self, information: str = "diagnosis") -> tuple[Describer, Examples]:
        return forecaster.prepare(
            self.fleet, self.handed, self.fold, self.settings.horizon, self.settings.seed, information
        )


@dataclass(frozen=True)
class Study:
    seeds: pd.DataFrame  # Per kind of fault information: every seed, then mean, best, worst and bag.
    gains: pd.DataFrame  # The diagnosis's RMSE less each rival's, with a 95% interval over engines.


def study(fleet: Fleet, test: Fleet | None, settings: Settings, folds: int = 5) -> Study:
    splits = _splits(fleet, settings, folds) if test is None else [(fleet, test, settings)]
    parts = [_by_member(training, held, shared, last_only=test is not None) for training, held, shared in splits]
    truth = pd.concat([part[0] for part in parts], ignore_index=True)
    raw, horizon = truth["true"].to_numpy(), float(truth["horizon"].iloc[0])
    capped = np.minimum(raw, horizon)
    scale = ensemble.tolerance(horizon)
    rows = []
    errors = {}
    for information in forecaster.FAULT_INFORMATION:
        members = np.hstack([part[1][information] for part in parts])
        each = pd.DataFrame(
            [
                (scores.rmse(p, capped), scores.rmse(p, raw), scores.s_score(p / scale, raw / scale))
                for p in (*members, members.mean(axis=0))
            ],
            [*map(str, range(1, len(members) + 1)), "bag"],
            ["rmse_capped", "rmse_raw", "s_score_raw"],
        )
        summary = each[:-1].agg(["mean", "min", "max"]).set_axis(["mean", "best", "worst"])
        rows.append(
            pd.concat([each[:-1], summary, each[-1:]]).rename_axis("seed").reset_index().assign(information=information)
        )
        errors[information] = (members.mean(axis=0) - capped) ** 2
    table = pd.concat(rows, ignore_index=True)
    return Study(
        table[["information", *table.columns[:-1]]],
        _gains(pd.DataFrame(errors).assign(flights=1).groupby(truth["unit"]).sum(), settings.seed),
    )


def _by_member(
    training: Fleet, test: Fleet, settings: Settings, last_only: bool
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    ground = Groundwork.lay(training, settings)
    model = learning.with_diagnosers(ground.fleet, settings, None)
    test = test.aligned(model.roles)
    assert test.rul is not None
    rows = test.engines.ends if last_only else np.arange(0, len(test), len(test) // 5000 + 1)
    rows = rows[~np.isnan(test.rul[rows])]
    handed = model.judge(test, "tan").probabilities
    members = {}
    for information in track(forecaster.FAULT_INFORMATION, "Training each variant"):
        trained = learning.train(*ground.examples(information), settings)
        features = trained.features(test, handed, rows)
        members[information] = ensemble.predict(trained.boosters, features) * trained.describer.horizon
    truth = {
        "unit": np.array(test.units, object)[test.engine[rows]],
        "true": test.rul[rows],
        "horizon": trained.describer.horizon,
    }
    return pd.DataFrame(truth), members


def _gains(by_engine: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A paired bootstrap over engines."""
    draws = np.random.default_rng(seed).multinomial(
        len(by_engine), np.full(len(by_engine), 1 / len(by_engine)), _RESAMPLES
    )
    sums = pd.DataFrame(np.vstack([np.ones(len(by_engine)), draws]) @ by_engine.to_numpy(), columns=by_engine.columns)
    rmse = np.sqrt(sums.div(sums["flights"], axis=0))
    changes = {rival: rmse["diagnosis"] - rmse[rival] for rival in ("none", "pc2")}
    rows = [(rival, change[0], *change[1:].quantile([0.025, 0.975])) for rival, change in changes.items()]
    return pd.DataFrame(rows, columns=["against", "rmse_capped_change", "low", "high"])
