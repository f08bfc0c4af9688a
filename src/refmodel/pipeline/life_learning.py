"""Learning remaining life: from failures, or else from an expert's limits."""

from dataclasses import replace
from typing import Any

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.indicators.indicators import Evidence
from refmodel.data.parts import Spread
from refmodel.models.reference import NOMINAL
from refmodel.pipeline.fleet_model import FleetModel
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import training_set
from refmodel.prognostics.ensemble import EnsembleOptions
from refmodel.prognostics.forecaster import Forecaster
from refmodel.prognostics.history import Reading
from refmodel.prognostics.limit_forecaster import LimitForecaster
from refmodel.prognostics.training_set import TrainingSet
from refmodel.reasoner.reference.reference_model import ReferenceModel


def _labelled_by_reference(fleet: Fleet, probabilities: np.ndarray, reference: ReferenceModel) -> Fleet:
    """With a reference model's hand-off, its own verdicts tell the curves which mode each life ended in."""
    recent = fleet.lives().smooth("verdict", probabilities, 0.2)
    return replace(fleet, labels=recent.argmax(axis=1).astype(np.int16), classes=(NOMINAL, *reference.links.modes))


def fit_forecaster(
    training: TrainingSet, settings: Settings, spread: Spread | None = None, light: bool = False
) -> Forecaster:
    parameters = {"n_estimators": 60, "learning_rate": 0.08} if light else {}
    options = EnsembleOptions(
        training.describer.horizon, settings.loss, parameters | dict(settings.parameters), settings.device
    )
    return Forecaster.fit(training, options, 1 if light else settings.members, settings.seed, spread)


def prepared(
    model: FleetModel,
    evidence: Evidence,
    labels: np.ndarray,
    handed: np.ndarray,
    fold: np.ndarray,
    settings: Settings,
    **options: Any,
) -> TrainingSet:
    """What the ensemble learns from. `options` are those of `training_set.prepare`."""
    fleet, spec, stated = replace(evidence.fleet, labels=labels), model.reference_spec, {}
    if model.handoff == "reference" and model.reference:
        fleet, stated = _labelled_by_reference(fleet, handed, model.reference), model.reference.spec.size_limits
        evidence = model.handed_over(evidence)[0]
    reading = Reading.of(fleet, fleet.classes, tuple(spec.limits) if spec else ())
    return training_set.prepare(
        evidence, fleet.labels, handed, reading, stated, fold, settings.horizon, settings.seed, **options
    )


def with_limits(model: FleetModel, fleet: Fleet, settings: Settings) -> FleetModel:
    """With a forecast from its reference model's limits, if it has some and no other forecast."""
    spec = model.reference_spec
    if model.life or not (settings.remaining_life and fleet.tracked and spec and spec.has_limits):
        return model
    model = replace(model, handoff="reference")
    evidence, probabilities = model.read(fleet), None
    evidence.watched(spec.limits)  # Refuses an indicator that these columns do not give.
    if fleet.rul is not None and (fleet.rul <= fleet.cycles_per_flight()).any():
        evidence, diagnosis = model.handed_over(evidence)
        probabilities = diagnosis.probabilities
    return replace(model, limit_forecaster=LimitForecaster.fit(spec, evidence, probabilities, settings.horizon))
