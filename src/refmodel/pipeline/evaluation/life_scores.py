"""Scoring forecasts of remaining life."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.errors import InputError
from refmodel.pipeline import learning
from refmodel.pipeline.diagnosing import batches
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.out_of_fold import Model, OutOfFold, fit_out_of_fold
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import ensemble, scores, training_set

_NEAR_FAILURE = 30 / 125  # Of the horizon: the last 30 cycles of the usual horizon on C-MAPSS.


def forecasts(model: FleetModel, fleet: Fleet, last_only: bool = False) -> pd.DataFrame:
    """Every flight with a known remaining life, or each engine's last, beside its forecast."""
    if model.life is None or fleet.rul is None:
        raise InputError("scoring needs a model with remaining life, and engines with a known failure.")
    tables = []
    for part in (fleet.take(rows) for rows in batches(model, fleet, each_flight=True)):
        evidence, handed = model.handed_over(model.read(part))
        rows = part.engines.ends if last_only else np.arange(len(part))
        forecast = model.life.forecast(
            model.life.history(evidence, handed.probabilities), rows, handed.unexplained[rows]
        )
        low, high = forecast.interval()
        true = np.asarray(part.rul)[rows]
        columns = {"unit": np.array(part.units, object)[part.engine[rows]], "true": true, "rul": forecast.rul}
        tables.append(pd.DataFrame(columns | {"low": low, "high": high, "horizon": forecast.horizon}))
    return pd.concat(tables, ignore_index=True).dropna(subset="true")


def held_out_forecasts(fleet: Fleet, settings: Settings, folds: int) -> pd.DataFrame:
    """Modes, diagnosis, curves, ensemble and intervals are all learned inside each fold."""
    models = fit_life_out_of_fold(fleet, settings, folds, learning.learn)
    return pd.concat([forecasts(model, test) for _, model, test in models.held_out(fleet)], ignore_index=True)


def fit_life_out_of_fold(
    fleet: Fleet, settings: Settings, folds: int, fit: Callable[[Fleet, Settings], Model]
) -> OutOfFold[Model]:
    """All folds forecast to one horizon, so that their errors can be pooled."""
    training_set.check_failures(fleet)
    fold = assign_folds(fleet.labels, folds, fleet.engine, settings.seed)
    if not training_set.enough_failures(fleet, fold):
        raise InputError("with a fold held out, too few failed engines remain. Add engines.", fleet.source)
    shared = replace(settings, horizon=settings.horizon or training_set.default_horizon(fleet))
    return fit_out_of_fold(fleet, fold, lambda training: fit(training, shared), "Cross-validating")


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
    near = covered[raw <= _NEAR_FAILURE * horizon + 1e-9]
    return result | {
        "coverage": 100 * covered.mean(),
        "near_failure": _NEAR_FAILURE * horizon,
        "coverage_last_30": 100 * near.mean() if len(near) else np.nan,
        "width": (scored["high"] - scored["low"]).mean(),
        "alpha_lambda": 100 * scores.alpha_lambda(*paths, engine, horizon),
        "prognostic_horizon": scores.prognostic_horizon(*paths, engine, horizon),
    }
