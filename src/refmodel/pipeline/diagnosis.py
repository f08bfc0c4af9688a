"""Diagnosing a fleet."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from refmodel import parallel
from refmodel.data import cells
from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.parts import Parts, chunks
from refmodel.data.timeline import Memory
from refmodel.errors import InputError, note
from refmodel.models.reference import NOMINAL
from refmodel.names import key, listing
from refmodel.pipeline import learning, results
from refmodel.pipeline.model import FleetModel
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import forecaster
from refmodel.progress import track
from refmodel.reasoner.reference.model import ReferenceModel

_ROWS = 40_000
_FORECAST_ROWS = 8000  # Flights forecast at once. Each holds a few kilobytes meanwhile.


@dataclass(frozen=True)
class Question:
    method: str | None = None
    fault: str = "all"
    each_flight: bool = False
    priors: Mapping[str, float] | None = None
    within: float | None = None  # Also give P(failure within so many cycles).
    alert_budget: float | None = None
    strict: bool = False


@dataclass(frozen=True)
class Panel:
    """One model for all engines, or one per fold, so that each engine is judged by a model that never saw it."""

    models: tuple[FleetModel, ...]
    fold: Mapping[str, int] | None = None  # Of the engines learned from. Any model may judge the others.

    @staticmethod
    def convene(parts: Parts, model: FleetModel | ReferenceModel | None, settings: Settings) -> "Panel":
        if isinstance(model, FleetModel):
            return Panel((model,))
        if model is not None and not _can_learn_baseline(model, parts):
            return Panel((FleetModel(parts.roles).with_reference(model),))
        fleet = learning.labelled(parts.sample, settings, model)
        fold = assign_folds(fleet.labels, learning.FOLDS, fleet.engine, settings.seed)
        if fleet.rul is not None and settings.remaining_life:
            settings = _shared_life_settings(fleet, fold, settings)

        def fit(number: int) -> FleetModel:
            training = fleet.take(fold != number)
            if model is None:
                return learning.fit(training, settings, light=True)
            return replace(learning.with_diagnosers(training, settings, model), networks={})

        models = track(parallel.lazily(fit, range(fold.max() + 1)), "Learning fold by fold", fold.max() + 1)
        return Panel(tuple(models), dict(zip(fleet.units, fold[fleet.engines.starts].tolist(), strict=True)))

    def assigned(self, fleet: Fleet) -> list[tuple[FleetModel, Fleet]]:
        if self.fold is None:
            return [(self.models[0], fleet)]
        fold = np.array([self.fold.get(unit, 0) for unit in fleet.units])[fleet.engine]
        return [(self.models[number], fleet.take(fold == number)) for number in np.unique(fold)]

    def nominal(self, method: str | None) -> str | None:
        model = self.models[0]
        return NOMINAL if model.uses_reference(method or model.methods[0]) else model.roles.nominal


def _can_learn_baseline(model: ReferenceModel, parts: Parts) -> bool:
    if model.indicators or not parts.roles.label or not any(m.when for m in model.spec.monitors.values()):
        return False
    return bool(model.needs_baseline(parts.sample)) and len(parts.sample.units) > 1


def _shared_life_settings(fleet: Fleet, fold: np.ndarray, settings: Settings) -> Settings:
    """All folds forecast to one horizon, or none forecasts."""
    if min(forecaster.failures(fleet.take(fold != number)) for number in np.unique(fold)) < forecaster.LEAST_FAILURES:
        note("Too few engines have a known failure to judge remaining life without a model.")
        return replace(settings, remaining_life=False)
    return replace(settings, horizon=settings.horizon or forecaster.default_horizon(fleet))


def diagnose(
    fleet: Fleet | Parts,
    model: FleetModel | ReferenceModel | None = None,
    settings: Settings | None = None,
    **question: Any,
) -> pd.DataFrame:
    """One row per engine, worst first, or per flight. `question` takes the fields of `Question`.

    Without a model the fleet must be labelled, and each engine is judged by a model that never saw it.
    """
    parts = Parts.of(fleet)
    return ask(parts, Panel.convene(parts, model, settings or Settings()), Question(**question))


def ask(parts: Parts, panel: Panel, question: Question) -> pd.DataFrame:
    tables = list(parts.map(partial(_judge_part, panel, question), "Diagnosing"))
    return arranged(pd.concat(tables, ignore_index=True), panel.nominal(question.method), question)


def arranged(table: pd.DataFrame, nominal: str | None, question: Question) -> pd.DataFrame:
    table = table.iloc[np.argsort(cells.names(table["unit"]).codes, kind="stable")].reset_index(drop=True)
    asked = key(question.fault) != "all"
    table = results.about(table, question.fault, nominal) if asked else table
    return table if question.each_flight else results.worst_first(table, nominal, asked)


def _judge_part(panel: Panel, question: Question, part: Fleet) -> pd.DataFrame:
    jobs = [(model, fleet, rows) for model, fleet in panel.assigned(part) for rows in pieces(model, fleet, question)]
    return pd.concat(parallel.each(lambda job: judge(job[0], job[1].take(job[2]), question), jobs, len(part) * 800))


def pieces(model: FleetModel, fleet: Fleet, question: Question) -> list[slice]:
    forecast_per_flight = 1 if question.each_flight else len(fleet.units) / len(fleet)
    return chunks(fleet, min(int(_FORECAST_ROWS / forecast_per_flight) if model.forecaster else _ROWS, _ROWS))


def judge(
    model: FleetModel, fleet: Fleet, question: Question, memory: Mapping[str, Memory] | None = None
) -> pd.DataFrame:
    """The rows of the results, in the fleet's order."""
    method, memory = question.method or model.methods[0], memory or {}
    diagnosis = model.judge(fleet, method, question.priors, question.strict, memory.get("diagnosis"))
    rows = np.arange(len(fleet)) if question.each_flight else fleet.engines.ends
    faulty, alert, forecast = (diagnosis.verdict > 0) & ~diagnosis.unknown, None, None
    if method in model.alerts and not model.uses_reference(method):
        alert = model.alerts[method].raised(faulty, diagnosis.alarm, diagnosis.misfit, question.alert_budget)
    elif question.alert_budget is not None:
        raise InputError(
            "an alert budget needs a TAN or naive Bayes learned from three engines or more, with a healthy label."
        )
    elif model.uses_reference(method) or model.roles.nominal is not None:
        alert = faulty | (diagnosis.misfit > 1)
    if model.forecaster:
        same = method == model.handoff_method and not question.priors
        handed = diagnosis if same else model.judge(fleet, model.handoff_method, memory=memory.get("handoff"))
        aligned = fleet.aligned(model.roles)
        probabilities = np.nan_to_num(handed.probabilities)
        forecast = model.forecaster.forecast(aligned, probabilities, rows, question.within, memory.get("forecast"))
    elif question.within is not None:
        raise InputError("--within needs a model with remaining life.")
    if not model.uses_reference(method):
        _note_blank_flights(model, fleet.aligned(model.roles))
    return results.results_table(fleet, diagnosis, forecast, rows, alert)


def _note_blank_flights(model: FleetModel, fleet: Fleet) -> None:
    baseline = model.observer and model.observer.indicators.baseline
    if baseline:
        if (empty := np.isnan(fleet.conditions).all(axis=0)).any():
            note(f"Flights without {listing(np.array(fleet.roles.conditions)[empty])} give no evidence.")
        outside = baseline.regimes.outside(fleet.conditions, baseline.regimes.assign(fleet.conditions)).any(axis=0)
        if outside.any():
            names = listing(np.array(fleet.roles.conditions)[outside])
            note(f"Some flights have {names} far outside the training data, so their evidence is unknown.")
