"""Learning a fleet model."""

from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np

from refmodel import parallel
from refmodel.data.evidence import Indicators
from refmodel.data.fleet import UNLABELLED, Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.onsets import early_labels, from_findings
from refmodel.data.parts import Parts, Spread
from refmodel.errors import InputError, note
from refmodel.models.reference import NOMINAL
from refmodel.names import listing
from refmodel.pipeline.model import HANDOFF_METHOD, FleetModel
from refmodel.pipeline.settings import Settings
from refmodel.prognostics import forecaster
from refmodel.prognostics.discovery import discover_modes
from refmodel.prognostics.ensemble import Examples, Recipe, check_device
from refmodel.prognostics.forecaster import Describer, Forecaster
from refmodel.progress import track
from refmodel.reasoner.alerts import Alerts
from refmodel.reasoner.diagnoser import Diagnoser, Observer
from refmodel.reasoner.reference.model import ReferenceModel
from refmodel.reasoner.tan.counts import Counts
from refmodel.reasoner.tan.fitting import from_counts
from refmodel.reasoner.tan.options import NetworkOptions

FOLDS = 5


def learn(
    fleet: Fleet | Parts, settings: Settings | None = None, reference: ReferenceModel | None = None
) -> FleetModel:
    """A large fleet's baseline, bins, alerts and remaining life come from a sample, and its counts from all flights."""
    settings, parts = settings or Settings(), Parts.of(fleet)
    check_device(settings.device)
    sample = labelled(parts.sample, settings, reference)
    model = fit(sample, settings, reference, spread=parts.spread)
    if parts.sampled and not sample.model_labelled and model.networks and settings.bins is not None:
        counts = reduce(add, parts.map(partial(_count, model.diagnoser("tan"), settings), "Counting flights"))
        tan = model.networks["tan"]
        options = {method: replace(settings, tree=method == "tan", priors=None) for method in model.networks}
        networks = {method: from_counts(counts, tan.variables, tan.classes, options[method]) for method in options}
        model = replace(model, networks=networks)
    return model.with_priors(settings.priors)


def _count(diagnoser: Diagnoser, settings: Settings, part: Fleet) -> Counts:
    return diagnoser.count(part.with_classes(diagnoser.network.classes), settings)


def labelled(fleet: Fleet, settings: Settings, reference: ReferenceModel | None = None) -> Fleet:
    """The fleet with a label per flight: its own, or else model-labelled from findings or failures."""
    if fleet.removal is not None:
        fleet = from_findings(fleet)
        doubtful = np.sum(fleet.labels == UNLABELLED)
        note(f"Flights are model-labelled from the findings; {doubtful:,} doubtful ones near onsets are left out.")
    elif fleet.rul is not None and np.all(fleet.labels <= 0) and (fleet.roles.nominal or not fleet.classes):
        fleet = discover_modes(fleet, settings.mode_names, settings.seed)
        note(f"Flights are model-labelled, with modes found from their failures: {listing(fleet.classes[1:])}.")
    present = [fleet.classes[label] for label in np.unique(fleet.labels[fleet.labels >= 0])]
    if len(present) < 2 and reference is None:
        found = f"every flight is labelled {present[0]!r}, a single class" if present else "no flight has a label"
        raise InputError(f"{fleet.source}: {found}. Learning needs two classes or more: see --label and --findings.")
    return fleet


def fit(
    fleet: Fleet,
    settings: Settings,
    reference: ReferenceModel | None = None,
    *,
    light: bool = False,
    spread: Spread | None = None,
) -> FleetModel:
    """Learn from a labelled fleet in memory. `light` trades a little accuracy for speed."""
    model = with_diagnosers(fleet, settings, reference)
    if len(fleet.units) < 3 and fleet.rul is not None:
        note("Remaining life and alert thresholds are not learned from fewer than three engines.")
    if len(fleet.units) < 3 or (not model.networks and fleet.rul is None):
        return model
    fold = assign_folds(fleet.labels, 3 if light else FOLDS, fleet.engine, settings.seed)
    handed, alerts = held_out(fleet, fold, settings, reference)
    model = replace(model, alerts=alerts)
    if not settings.remaining_life or fleet.rul is None:
        return model
    if forecaster.failures(fleet) < forecaster.LEAST_FAILURES:
        note(f"Remaining life is not learned: it needs sensor histories of {forecaster.LEAST_FAILURES} failed engines.")
        return model
    fleet = handed_classes(fleet, handed, settings, reference)
    describer, examples = forecaster.prepare(
        fleet, handed, fold, settings.horizon, settings.seed, thinning=2 if light else 1
    )
    return replace(model, forecaster=train(describer, examples, settings, spread, light), handoff=settings.handoff)


def train(
    describer: Describer,
    examples: Examples,
    settings: Settings,
    spread: Spread | None = None,
    light: bool = False,
) -> Forecaster:
    parameters = {"n_estimators": 60, "learning_rate": 0.08} if light else {}
    recipe = Recipe(describer.horizon, settings.loss, parameters | dict(settings.parameters), settings.device)
    return Forecaster.fit(describer, examples, recipe, 1 if light else settings.members, settings.seed, spread)


def with_diagnosers(fleet: Fleet, settings: Settings, reference: ReferenceModel | None) -> FleetModel:
    model = FleetModel(fleet.roles, simulated=fleet.simulated, model_labelled=fleet.model_labelled)
    if settings.handoff == "reference" and reference is None:
        raise InputError("a hand-off from the reference model needs one: give --reference.")
    if len(fleet.classes) > 1:
        observer, seen = Observer.fit(fleet)
        tan = Diagnoser.on(observer, seen, replace(settings, priors=None))
        cuts = {variable.name: variable.cuts for variable in tan.network.variables if variable.categories is None}
        naive = Diagnoser.on(observer, seen, NetworkOptions(tree=False, bins=None if settings.bins is None else cuts))
        networks = {"tan": tan.network, "nb": naive.network}
        model = replace(model, observer=observer, networks=networks, persistence=tan.persistence)
    if reference is None:
        return model
    if reference.indicators is None and reference.needs_baseline(fleet):
        indicators = model.observer.indicators if model.observer else Indicators.fit(early_labels(fleet))
        reference = ReferenceModel(reference.spec, indicators)
    reference.states(fleet)  # Refuses a model that this fleet's columns cannot feed.
    return model.with_reference(reference)


def held_out(
    fleet: Fleet, fold: np.ndarray, settings: Settings, reference: ReferenceModel | None
) -> tuple[np.ndarray, dict[str, Alerts]]:
    """Each engine as judged without it: the probabilities to hand over, and the alert thresholds."""

    def judge(number: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        model = with_diagnosers(fleet.take(fold != number), settings, reference)
        part = fleet.take(fold == number)
        seen = model.observer and model.observer.observe(part)
        diagnoses = {method: model.diagnoser(method).conclude(seen) for method in model.networks if seen}
        handed = diagnoses["tan"] if settings.handoff == "tan" and diagnoses else model.judge(part, HANDOFF_METHOD)
        scores = {method: np.array([d.alarm, d.misfit])[:, part.labels == 0] for method, d in diagnoses.items()}
        return np.nan_to_num(handed.probabilities), scores

    numbers = np.unique(fold).tolist()
    results = list(track(parallel.lazily(judge, numbers), "Judging held-out engines", len(numbers)))
    probabilities = np.empty((len(fleet), results[0][0].shape[1]))
    probabilities[np.argsort(fold, kind="stable")] = np.vstack([handed for handed, _ in results])
    methods = results[0][1] if fleet.roles.nominal is not None else {}
    return probabilities, {m: Alerts.fit(*np.hstack([scores[m] for _, scores in results])) for m in methods}


def handed_classes(
    fleet: Fleet, probabilities: np.ndarray, settings: Settings, reference: ReferenceModel | None
) -> Fleet:
    """With a reference model's hand-off, its own verdicts tell the curves which mode each life ended in."""
    if settings.handoff == "tan" or reference is None:
        return fleet
    recent = fleet.lives().smooth("verdict", probabilities, 0.2)
    return replace(fleet, labels=recent.argmax(axis=1).astype(np.int16), classes=(NOMINAL, *reference.links.modes))
