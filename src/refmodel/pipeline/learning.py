"""Learning a fleet model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.indicators.constants import RUN
from refmodel.data.indicators.discards import Discards
from refmodel.data.indicators.indicators import Evidence, Indicators
from refmodel.data.parts import Parts, Spread
from refmodel.errors import InputError, note
from refmodel.models.alerts import Alerts
from refmodel.names import listing
from refmodel.pipeline.fleet_model import BINNED, REFERENCE, FleetModel
from refmodel.pipeline.labelling.labels import check_two_classes, has_no_faults, labelled
from refmodel.pipeline.labelling.mislabelled import believable_labels, note_mislabelled
from refmodel.pipeline.labelling.mostly_healthy import with_healthy_labels
from refmodel.pipeline.labelling.onsets import from_findings
from refmodel.pipeline.life_learning import fit_forecaster, prepared, with_limits
from refmodel.pipeline.out_of_fold import OutOfFold, can_hold_out, fit_out_of_fold
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import ensemble, training_set
from refmodel.prognostics.training_set import TrainingSet
from refmodel.reasoner.monitoring.belief import BeliefFilter
from refmodel.reasoner.monitoring.choosing import NETWORKS, Choices, choose
from refmodel.reasoner.monitoring.features import training_columns
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.tan.codes import encode
from refmodel.reasoner.tan.counts import Counts
from refmodel.reasoner.tan.fitting import count_variables, fit_networks, from_counts
from refmodel.reasoner.tan.options import NetworkOptions

FOLDS = 5


def learn(
    fleet: Fleet | Parts, settings: Settings | None = None, reference: ReferenceModel | None = None
) -> FleetModel:
    """Learn everything that `diagnose` needs.

    A large fleet's baseline, bins, alerts and remaining life come from a sample, and its counts from all flights.

    Parameters
    ----------
    fleet : Flights with labels, findings, or engines that ran to failure; or with none of those, if the fleet is mostly
        healthy. The reference model then names the faults, and without one they read `unknown`.
    settings : Choices for the networks and for remaining life.
    reference : An expert's model to keep beside the networks. It gets a baseline if it needs one.

    Examples
    --------
    >>> from refmodel import Settings, learn, read_fleet, simulate
    >>> learn(read_fleet(simulate(engines=12).flights), Settings(remaining_life=False))
    <FleetModel for signatures, tan, nb>
    """
    settings, parts = settings or Settings(), Parts.of(fleet)
    ensemble.check_device(settings.device)
    if settings.handoff == "reference" and reference is None:
        raise InputError("a hand-off from the reference model needs one: give --reference.")
    if settings.handoff is None and reference and reference.spec.size_limits:
        settings = replace(settings, handoff="reference")  # Limits are in the sizes of its signatures.
    sample = labelled(parts.sample, settings, reference)
    model = fit_model(sample, settings, reference, spread=parts.spread)
    if parts.sampled and not sample.model_labelled and model.networks and not model.networks["tan"].gaussian:
        counts = reduce(add, parts.map(partial(_count, model, settings), "Counting flights"))
        tan = model.networks["tan"]
        recounted = (from_counts(counts, tan.variables, tan.classes, options) for options in _network_options(settings))
        model = replace(model, networks=dict(zip(NETWORKS, recounted, strict=True)))
    return with_limits(model, sample, settings).with_priors(settings.priors)


def _count(model: FleetModel, settings: Settings, part: Fleet) -> Counts:
    """One part's share of the networks' counts, with the indicators and bins as they are."""
    tan, evidence = model.networks["tan"], model.read(part)
    columns, labels = training_columns(evidence, believable_labels(part.with_classes(tan.classes), evidence))
    return count_variables(
        tan.variables, encode(tan.variables, columns, len(labels)), labels, len(tan.classes), settings
    )


def fit_model(
    fleet: Fleet,
    settings: Settings,
    reference: ReferenceModel | None = None,
    *,
    light: bool = False,
    spread: Spread | None = None,
) -> FleetModel:
    """Learn from a fleet in memory, as `labelled` leaves it.

    `light` trades a little accuracy for speed: a smaller ensemble, and alerts and a hand-off from the model's own
    training flights.
    """
    if has_no_faults(fleet):
        fleet = _unlabelled(fleet, reference)
        settings = replace(settings, handoff="reference") if reference else settings
    model, evidence = _fit_diagnosers(fleet, settings, reference)
    if not light:
        Discards.of(evidence).note()
        if model.choices.calibrations:
            note(f"Chosen on held-out {'engines' if fleet.tracked else 'rows'}: {_in_words(model)}.")
        if len(fleet.classes) > 1:
            note_mislabelled(fleet, believable_labels(fleet, evidence))
    fleet = replace(fleet, labels=believable_labels(fleet, evidence))
    if len(fleet.units) < 3 and fleet.rul is not None:
        note("Remaining life and alert thresholds are not learned from fewer than three engines.")
    if len(fleet.units) < 3 or not (model.networks or evidence.health or fleet.rul is not None):
        return model
    fold = assign_folds(fleet.labels, 3 if light else FOLDS, fleet.engine, settings.seed)
    own_flights = light or not can_hold_out(fleet, fold)
    handed, alerts = fit_handoff_and_alerts(
        model, fleet, evidence if own_flights else _held_out(fleet, fold, settings, reference, model.choices)
    )
    model = model.with_alerts(alerts)
    if not settings.remaining_life or fleet.rul is None or not ensemble.usable():
        return model
    if training_set.failures(fleet) < training_set.LEAST_FAILURES:
        least = training_set.LEAST_FAILURES
        if not (reference and reference.spec.has_limits):
            note(
                f"Remaining life is not learned: it needs sensor histories of {least} failures, or an expert's limits."
            )
        return model
    training = prepared(model, evidence, fleet.labels, handed, fold, settings, thinning=2 if light else 1)
    return replace(model, forecaster=fit_forecaster(training, settings, spread, light))


def _in_words(model: FleetModel) -> str:
    learned, words = model.main_indicators.learned, model.choices.in_words(model.belief is not None)
    words += f" ({listing(learned.formulas, 4)})" if learned and learned.formulas else ""
    weight = Fraction(model.choices.calibrations["tan"].flight_weight)
    return words + (f". Flights share errors, so each counts for {weight}" if weight < 1 else "")


def fit_diagnosers(
    fleet: Fleet, settings: Settings, reference: ReferenceModel | None, choices: Choices | None = None
) -> FleetModel:
    """A model that diagnoses, as yet without alert thresholds or remaining life. Without `choices` it makes its own."""
    return _fit_diagnosers(fleet, settings, reference, choices)[0]


def _fit_diagnosers(
    fleet: Fleet, settings: Settings, reference: ReferenceModel | None, choices: Choices | None = None
) -> tuple[FleetModel, Evidence]:
    """The model, and what it makes of its own training flights."""
    model = FleetModel(
        fleet.roles, handoff=settings.handoff or "tan", simulated=fleet.simulated, model_labelled=fleet.model_labelled
    )
    evidence = None
    if len(fleet.classes) > 1:
        model, evidence = _with_networks(model, fleet, settings, choices or (Choices() if settings.plain else None))
    elif reference is None:
        model = replace(model, indicators=Indicators.fit(fleet))
    if reference:
        model = model.with_reference(with_baseline(reference, fleet, model.indicators if model.tracks_health else None))
    return model, evidence or model.read(fleet)


def _with_networks(
    model: FleetModel, fleet: Fleet, settings: Settings, choices: Choices | None
) -> tuple[FleetModel, Evidence]:
    evidence = Indicators.fit(fleet, own_level=choices is None or choices.own_level).read(fleet)
    labels, options, belief = believable_labels(fleet, evidence), _network_options(settings), None
    if fleet.tracked and len(fleet) >= 2 * len(fleet.units):
        shares = np.bincount(labels[labels >= 0], minlength=len(fleet.classes)) / np.sum(labels >= 0)
        belief = BeliefFilter.fit(labels, shares, fleet.lives(), fleet.roles.nominal is not None)
    choices = choices or choose(evidence, labels, belief, options, settings.seed)
    if evidence.health and not choices.own_level:
        evidence, labels = Indicators.fit(fleet, own_level=False).read(fleet), fleet.labels
    if choices.learned_indicators:
        evidence = evidence.with_learned(labels)
    training = *training_columns(evidence, labels), fleet.classes
    networks = dict(zip(NETWORKS, fit_networks(*training, choices.options(options)), strict=True))
    if choices.bins is None:
        networks |= zip((BINNED + method for method in NETWORKS), fit_networks(*training, options), strict=True)
    return replace(model, indicators=evidence.indicators, networks=networks, belief=belief, choices=choices), evidence


def fit_reference(reference: ReferenceModel, fleet: Fleet) -> FleetModel:
    """A reference model alone, with a baseline and alert thresholds from these flights."""
    fleet = from_findings(fleet)
    fleet = with_healthy_labels(fleet, reference) if has_no_faults(fleet) else fleet
    model = FleetModel(fleet.roles).with_reference(with_baseline(reference, fleet))
    evidence = model.read(fleet)
    fleet = replace(fleet, labels=believable_labels(fleet, evidence), rul=None)
    return model.with_alerts(fit_handoff_and_alerts(model, fleet, evidence).alerts)


def with_baseline(reference: ReferenceModel, fleet: Fleet, fitted: Indicators | None = None) -> ReferenceModel:
    """With a baseline from the fleet's healthy flights, if it needs one and has none."""
    if reference.baseline is None and reference.needs_baseline(fleet):
        reference = ReferenceModel(reference.spec, fitted or Indicators.fit(fleet.with_features(fleet.roles.sensors)))
    reference.states(reference.evidence(fleet.take(slice(0, 1))))  # Refuses a model that these columns cannot feed.
    return reference


def _unlabelled(fleet: Fleet, reference: ReferenceModel | None) -> Fleet:
    """With the flights marked that a baseline and alert thresholds may take for healthy."""
    if reference is None:
        fleet = fleet.with_features(fleet.roles.sensors)
        if not (fleet.roles.sensors and fleet.tracked and len(fleet) >= RUN * len(fleet.units)):
            raise InputError(
                "without labelled faults, learning needs sensors, and engines with several flights each. "
                "Check --unit and --features, or give --label or --findings.",
                fleet.source,
            )
    return with_healthy_labels(fleet, reference)


def _network_options(settings: Settings) -> list[NetworkOptions]:
    """For each of `NETWORKS`. The user's priors are applied last, to the networks and the belief alike."""
    return [replace(settings, priors=None), NetworkOptions(tree=False)]


class HandoffAndAlerts(NamedTuple):
    handed_over: np.ndarray  # Flights x classes: the probabilities that steer remaining life.
    alerts: dict[str, Alerts]  # By method.


def _held_out(
    fleet: Fleet, fold: np.ndarray, settings: Settings, reference: ReferenceModel | None, choices: Choices
) -> OutOfFold[FleetModel]:
    fit = partial(fit_diagnosers, settings=settings, reference=reference, choices=choices)
    return fit_out_of_fold(fleet, fold, fit, "Judging held-out engines")


def fit_handoff_and_alerts(
    whole: FleetModel, fleet: Fleet, judged_by: OutOfFold[FleetModel] | Evidence
) -> HandoffAndAlerts:
    """Both come from models that never saw each engine, or else from `whole`'s own evidence."""

    def scores(model: FleetModel, evidence: Evidence) -> dict[str, np.ndarray]:
        diagnoses = {method: model.learned(method).diagnose(evidence) for method in whole.learned_methods}
        found = {method: diagnosis.alarm for method, diagnosis in diagnoses.items()}
        if model.reference and (health := model.reference.evidence(evidence).health):
            found[REFERENCE] = health.faults.distance
        if fleet.rul is not None:
            learned = whole.handoff == "tan"
            found["handed"] = (
                diagnoses[whole.handoff_method] if learned else model.handed_over(evidence)[1]
            ).probabilities
        return found

    if isinstance(judged_by, Evidence):
        found = scores(whole, judged_by)
    else:
        found = judged_by.predict(fleet, lambda model, part: scores(model, model.read(part)))
    handed, healthy = found.pop("handed", np.zeros((len(fleet), 0))), fleet.labels == 0
    in_deviations = {method: whole.tracks_health or method == REFERENCE for method in found}
    alerts = {
        method: Alerts.fit(alarm[healthy], in_deviations[method], fleet.tracked) for method, alarm in found.items()
    }
    return HandoffAndAlerts(handed, alerts if fleet.roles.nominal is not None else {})


def training_sets(
    fleet: Fleet, settings: Settings, kinds: Sequence[str] = ("diagnosis",)
) -> tuple[FleetModel, Iterator[TrainingSet]]:
    """A diagnoser, and what the ensemble learns from for each kind of fault information, for a search or study."""
    ensemble.check_usable()
    ensemble.check_device(settings.device)
    training_set.check_failures(fleet)
    fleet = check_two_classes(labelled(fleet, settings))
    model, evidence = _fit_diagnosers(fleet, settings, None)
    fold = assign_folds(fleet.labels, FOLDS, fleet.engine, settings.seed)
    handed = fit_handoff_and_alerts(model, fleet, _held_out(fleet, fold, settings, None, model.choices)).handed_over
    return model, (prepared(model, evidence, fleet.labels, handed, fold, settings, information=kind) for kind in kinds)
