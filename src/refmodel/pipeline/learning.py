"""Learning a fleet model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.indicators.early_life import early_labels
from refmodel.data.indicators.indicators import Indicators
from refmodel.data.parts import Parts, Spread
from refmodel.errors import InputError, note
from refmodel.models.reference import NOMINAL
from refmodel.pipeline.fleet_model import NETWORKS, REFERENCE_HANDOFF_METHOD, FleetModel
from refmodel.pipeline.labelling.labels import labelled
from refmodel.pipeline.out_of_fold import fit_out_of_fold
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import training_set
from refmodel.prognostics.ensemble import EnsembleOptions, check_device
from refmodel.prognostics.forecaster import Forecaster
from refmodel.prognostics.training_set import TrainingSet
from refmodel.reasoner.monitoring.alerts import Alerts
from refmodel.reasoner.monitoring.diagnoser import Diagnoser, Observer
from refmodel.reasoner.monitoring.persistence import Persistence
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.tan.counts import Counts
from refmodel.reasoner.tan.fitting import fit_networks, from_counts
from refmodel.reasoner.tan.options import NetworkOptions

FOLDS = 5


def learn(
    fleet: Fleet | Parts, settings: Settings | None = None, reference: ReferenceModel | None = None
) -> FleetModel:
    """Learn everything that `diagnose` needs.

    A large fleet's baseline, bins, alerts and remaining life come from a sample, and its counts from all flights.

    Parameters
    ----------
    fleet : Flights with labels, findings, or engines that ran to failure.
    settings : Choices for the networks and for remaining life.
    reference : An expert's model to keep beside the networks. It gets a baseline if its thresholds need one.

    Examples
    --------
    >>> from refmodel import Settings, learn, read_fleet, simulate
    >>> learn(read_fleet(simulate(engines=12).flights), Settings(remaining_life=False))
    <FleetModel for tan, nb>
    """
    settings, parts = settings or Settings(), Parts.of(fleet)
    check_device(settings.device)
    sample = labelled(parts.sample, settings, reference)
    model = fit_model(sample, settings, reference, spread=parts.spread)
    if parts.sampled and not sample.model_labelled and model.networks and settings.bins is not None:
        counts = reduce(add, parts.map(partial(_count, model.diagnoser("tan"), settings), "Counting flights"))
        tan = model.networks["tan"]
        recounted = (from_counts(counts, tan.variables, tan.classes, options) for options in _network_options(settings))
        model = replace(model, networks=dict(zip(NETWORKS, recounted, strict=True)))
    return model.with_priors(settings.priors)


def _count(diagnoser: Diagnoser, settings: Settings, part: Fleet) -> Counts:
    return diagnoser.count(part.with_classes(diagnoser.network.classes), settings)


def fit_model(
    fleet: Fleet,
    settings: Settings,
    reference: ReferenceModel | None = None,
    *,
    light: bool = False,
    spread: Spread | None = None,
) -> FleetModel:
    """Learn from a labelled fleet in memory. `light` trades a little accuracy for speed."""
    model = fit_diagnosers(fleet, settings, reference)
    if len(fleet.units) < 3 and fleet.rul is not None:
        note("Remaining life and alert thresholds are not learned from fewer than three engines.")
    if len(fleet.units) < 3 or (not model.networks and fleet.rul is None):
        return model
    fold = assign_folds(fleet.labels, 3 if light else FOLDS, fleet.engine, settings.seed)
    handed, alerts = fit_handoff_and_alerts(fleet, fold, settings, reference)
    model = replace(model, alerts=alerts)
    if not settings.remaining_life or fleet.rul is None:
        return model
    if training_set.failures(fleet) < training_set.LEAST_FAILURES:
        least = training_set.LEAST_FAILURES
        note(f"Remaining life is not learned: it needs sensor histories of {least} failed engines.")
        return model
    if settings.handoff == "reference" and reference is not None:
        fleet = _labelled_by_reference(fleet, handed, reference)
    training = training_set.prepare(fleet, handed, fold, settings.horizon, settings.seed, thinning=2 if light else 1)
    return replace(model, forecaster=fit_forecaster(training, settings, spread, light), handoff=settings.handoff)


def fit_diagnosers(fleet: Fleet, settings: Settings, reference: ReferenceModel | None) -> FleetModel:
    """A model that diagnoses, as yet without alert thresholds or remaining life."""
    model = FleetModel(fleet.roles, simulated=fleet.simulated, model_labelled=fleet.model_labelled)
    if settings.handoff == "reference" and reference is None:
        raise InputError("a hand-off from the reference model needs one: give --reference.")
    if len(fleet.classes) > 1:
        observer, seen = Observer.fit(fleet)
        columns, labels = observer.training_columns(seen)
        fitted = fit_networks(columns, labels, fleet.classes, _network_options(settings))
        networks = dict(zip(NETWORKS, fitted, strict=True))
        persistence = None
        if fleet.tracked and len(fleet) >= 2 * len(fleet.units):
            has_nominal = fleet.roles.nominal is not None
            persistence = Persistence.fit(fleet.labels, networks["tan"].prior, seen.spans, has_nominal)
        model = replace(model, observer=observer, networks=networks, persistence=persistence)
    if reference is None:
        return model
    if reference.indicators is None and reference.needs_baseline(fleet):
        indicators = model.observer.indicators if model.observer else Indicators.fit(early_labels(fleet))
        reference = ReferenceModel(reference.spec, indicators)
    reference.states(fleet)  # Refuses a model that this fleet's columns cannot feed.
    return model.with_reference(reference)


def _network_options(settings: Settings) -> list[NetworkOptions]:
    """For each of `NETWORKS`. The user's priors are applied last, to the networks and the belief alike."""
    return [replace(settings, priors=None), NetworkOptions(tree=False)]


class HeldOut(NamedTuple):
    handed_over: np.ndarray  # Flights x classes: the probabilities that steer remaining life.
    alerts: dict[str, Alerts]  # By method.


def fit_handoff_and_alerts(
    fleet: Fleet, fold: np.ndarray, settings: Settings, reference: ReferenceModel | None
) -> HeldOut:
    """Both come from each engine as judged by a model that never saw it."""

    def scores(model: FleetModel, part: Fleet) -> dict[str, np.ndarray]:
        diagnoses = model.diagnose_with_networks(part)
        handed = (
            diagnoses["tan"]
            if settings.handoff == "tan" and diagnoses
            else model.diagnose(part, REFERENCE_HANDOFF_METHOD)
        )
        by_method = {method: np.column_stack([d.alarm, d.misfit]) for method, d in diagnoses.items()}
        return {"handed": np.nan_to_num(handed.probabilities), **by_method}

    fit = partial(fit_diagnosers, settings=settings, reference=reference)
    held_out = fit_out_of_fold(fleet, fold, fit, "Judging held-out engines").predict(fleet, scores)
    handed = held_out.pop("handed")
    if fleet.roles.nominal is None:
        return HeldOut(handed, {})
    return HeldOut(handed, {method: Alerts.fit(*both[fleet.labels == 0].T) for method, both in held_out.items()})


def _labelled_by_reference(fleet: Fleet, probabilities: np.ndarray, reference: ReferenceModel) -> Fleet:
    """With a reference model's hand-off, its own verdicts tell the curves which mode each life ended in."""
    recent = fleet.lives().smooth("verdict", probabilities, 0.2)
    return replace(fleet, labels=recent.argmax(axis=1).astype(np.int16), classes=(NOMINAL, *reference.links.modes))


def training_sets(fleet: Fleet, settings: Settings, kinds: Sequence[str] = ("diagnosis",)) -> Iterator[TrainingSet]:
    """What the ensemble learns from, for each kind of fault information. A search or a study starts here."""
    check_device(settings.device)
    training_set.check_failures(fleet)
    fleet = labelled(fleet, settings)
    fold = assign_folds(fleet.labels, FOLDS, fleet.engine, settings.seed)
    handed, _ = fit_handoff_and_alerts(fleet, fold, settings, None)
    return (training_set.prepare(fleet, handed, fold, settings.horizon, settings.seed, kind) for kind in kinds)


def fit_forecaster(
    training: TrainingSet, settings: Settings, spread: Spread | None = None, light: bool = False
) -> Forecaster:
    describer, examples = training
    parameters = {"n_estimators": 60, "learning_rate": 0.08} if light else {}
    options = EnsembleOptions(describer.horizon, settings.loss, parameters | dict(settings.parameters), settings.device)
    return Forecaster.fit(describer, examples, options, 1 if light else settings.members, settings.seed, spread)
