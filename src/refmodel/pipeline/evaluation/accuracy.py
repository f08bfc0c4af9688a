"""Cross-validated accuracy, laid out like the paper's Tables 2 and 3."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.parts import Parts
from refmodel.errors import note
from refmodel.models.diagnosis import Diagnosis
from refmodel.names import choose, find, key
from refmodel.pipeline import learning
from refmodel.pipeline.diagnose_options import DiagnoseOptions
from refmodel.pipeline.evaluation.alert_curve import alert_curve
from refmodel.pipeline.evaluation.tallies import Answers, Tally, faults_of
from refmodel.pipeline.fleet_model import REFERENCE, SIGNATURES, FleetModel
from refmodel.pipeline.labelling.labels import check_two_classes, folds_of, labelled, labelled_within
from refmodel.pipeline.out_of_fold import OutOfFold, check_can_hold_out, fit_out_of_fold
from refmodel.pipeline.settings import Settings
from refmodel.progress import track
from refmodel.reasoner.monitoring.combinations import fault_probabilities, membership
from refmodel.reasoner.reference.reference_model import ReferenceModel
from refmodel.reasoner.tan.held_out import held_out_log_joint
from refmodel.reasoner.tan.inference import normalised


@dataclass(frozen=True)
class Evaluation:
    """Cross-validated scores, in percent. docs/commands.md names the keys."""

    results: list[dict[str, Any]]  # One per set of features, fault and method.
    alerts: list[dict[str, Any]]  # Detection and delay against the budget of false alerts.
    folds: int
    method: str  # The one that `diagnose` would use.

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.results).drop(columns=["confusion", "calibration"])


@dataclass(frozen=True)
class _Case:
    """One cell of the tables: a set of features, and the classes to tell apart."""

    features: str
    fault: str
    classes: tuple[str, ...]

    def view(self, fleet: Fleet) -> Fleet:
        fleet = fleet.with_features(fleet.roles.indicators) if self.features == "indicators" else fleet
        return fleet.with_classes(self.classes) if self.fault == "all" else fleet.against_nominal(self.fault)


def evaluate(
    fleet: Fleet | Parts,
    settings: Settings | None = None,
    *,
    fault: str = "all",
    folds: int = 10,
    paper: bool = False,
    reference: ReferenceModel | None = None,
) -> Evaluation:
    """Cross-validate the learned methods. Engines stay whole, and everything is fitted inside each fold.

    Parameters
    ----------
    fleet : Flights with labels, findings, or engines that ran to failure.
    settings : Choices for the networks, and the seed of the folds.
    fault : One fault to set against the healthy label. "all" scores each alone, and then all together.
    folds : Their number.
    paper : Use the paper's plain method: columns as they stand, MDL bins, one tree over all features, and folds by row.
    reference : An expert's model to score beside the networks.

    Examples
    --------
    >>> from refmodel import evaluate, read_fleet, simulate
    >>> evaluation = evaluate(read_fleet(simulate(engines=16).flights), fault="fan", folds=3)
    >>> evaluation.table[["fault", "method"]].values.tolist()
    [['fan', 'signatures'], ['fan', 'nb'], ['fan', 'tan']]
    """
    settings, parts = settings or Settings(), Parts.of(fleet)
    sample = check_two_classes(labelled(parts.sample, settings))
    cases = _cases(sample, fault)
    fold = assign_folds(sample.labels, folds, None, settings.seed) if paper else folds_of(sample, folds, settings.seed)
    folds = int(fold.max()) + 1
    for label, name in enumerate(sample.classes):
        count = len(np.unique(sample.engine[sample.labels == label])) if not paper else np.sum(sample.labels == label)
        if count < folds:
            counted = "engine" if sample.tracked and not paper else "row"
            note(f"Class {name!r} has {count} {counted}{'s' * (count != 1)}, fewer than the {folds} folds.")
    tallies: dict[tuple[_Case, str], Tally] = {}
    curve: list[dict[str, Any]] = []
    default = "tan"
    if paper:
        for case in track(cases, "Cross-validating"):
            tallies |= _paper_tallies(case, sample, folds, settings)
    else:
        check_can_hold_out(sample, fold)
        fit = partial(_fit_cases, cases, settings, reference)
        by_case = fit_out_of_fold(sample, fold, fit, "Cross-validating", parts.spread)
        models = {case: OutOfFold(tuple(own[case] for own in by_case.models), by_case.fold_of_unit) for case in cases}
        default = statistics.mode(model.learned_methods[0] for model in models[cases[-1]].models)
        _note_choices(models[cases[-1]].models)
        everything = parts if parts.sampled and not sample.model_labelled else Parts.of(sample)
        tallies = reduce(_merged, everything.map(partial(_tally, models), "Scoring"))
        if sample.roles.nominal is not None and sample.tracked:
            curve = alert_curve(cases[-1].view(sample), models[cases[-1]])
    results = [
        {"features": case.features, "fault": case.fault, "method": method} | tallies[case, method].summary(case.classes)
        for case in cases
        for method in (SIGNATURES, "nb", "tan", REFERENCE)
        if (case, method) in tallies
    ]
    return Evaluation(results, curve, folds, default)


def _note_choices(models: Sequence[FleetModel]) -> None:
    chosen = Counter(model.choices.in_words(model.belief is not None) for model in models)
    note("Chosen inside the folds: " + "; ".join(f"{words} ({count})" for words, count in chosen.most_common()) + ".")
    if len({model.tracks_health for model in models}) > 1:
        note("At the fleet's level there are no signatures, so in those folds the TAN answers for them.")


def _cases(fleet: Fleet, fault: str) -> list[_Case]:
    alone = list(fleet.classes[1:]) if fleet.roles.nominal is not None else []
    chosen = [*alone, "all"] if key(fault) == "all" else [choose(fault, fleet.faults, "fault")]
    return [
        _Case(features, name, fleet.classes if name == "all" else (fleet.classes[0], name))
        for features in (("indicators", "all") if fleet.roles.indicators else ("all",))
        for name in chosen
    ]


def _paper_tallies(case: _Case, fleet: Fleet, folds: int, settings: Settings) -> dict[tuple[_Case, str], Tally]:
    """The paper's plain method: columns as they stand, folds by row, and each flight judged alone."""
    fleet = case.view(fleet)
    fleet = fleet.take(fleet.labels >= 0)
    columns = {n: c for n, c in fleet.columns().items() if case.features == "all" or n in fleet.roles.indicators}
    fold, tallies = assign_folds(fleet.labels, folds, None, settings.seed), {}
    has_nominal = fleet.roles.nominal is not None
    for method in ("nb", "tan"):
        options = _restricted(settings, list(columns), case.classes)
        if options.bins == "auto":
            options = replace(options, bins="mdl")
        if options.bins is not None and options.edge_score == "bic":
            options = replace(options, edge_score="paper")
        logs = held_out_log_joint(
            columns, fleet.labels.astype(np.uint8), case.classes, replace(options, tree=method == "tan"), fold
        )
        answers = Answers.of_one_class(normalised(logs), case.classes, has_nominal)
        holds = faults_of(case.classes, has_nominal)
        tallies[case, method] = Tally.of(fleet.labels, answers, holds, fold, folds, fleet.engine, None)
    return tallies


def _restricted(settings: Settings, features: list[str], classes: tuple[str, ...]) -> Settings:
    """The settings that concern these features and classes."""
    edges = {
        n: [e for e in getattr(settings, n) if all(find(end, features) for end in e)] for n in ("required", "forbidden")
    }
    bins = settings.bins
    return replace(
        settings,
        root=settings.root and find(settings.root, features),
        bins={name: cuts for name, cuts in bins.items() if find(name, features)} if isinstance(bins, Mapping) else bins,
        priors={name: rate for name, rate in (settings.priors or {}).items() if find(name, classes)},
        required=edges["required"],
        forbidden=edges["forbidden"],
    )


def _fit_cases(
    cases: list[_Case], settings: Settings, reference: ReferenceModel | None, training: Fleet
) -> dict[_Case, FleetModel]:
    training = labelled_within(training, settings)
    return {case: _fit(case, settings, reference, training) for case in cases}


def _fit(case: _Case, settings: Settings, reference: ReferenceModel | None, fleet: Fleet) -> FleetModel:
    training = case.view(fleet)
    if (case.features, case.fault) != ("all", "all"):
        settings = _restricted(settings, list(training.roles.features), case.classes)
    model = learning.fit_diagnosers(training, settings, reference if case.features == "all" else None)
    return model.with_priors(settings.priors)


def _tally(models: Mapping[_Case, OutOfFold[FleetModel]], part: Fleet) -> dict[tuple[_Case, str], Tally]:
    tallies = defaultdict(list)
    for case, by_fold in models.items():
        has_nominal = part.roles.nominal is not None
        holds, folds = faults_of(case.classes, has_nominal), len(by_fold.models)
        for number, model, held in by_fold.held_out(case.view(part)):
            evidence = model.read(held)
            # Where a fold chose the fleet's level it has no signatures, and its default answers for them.
            methods = {method: method if method in model.methods else "tan" for method in _learned_methods(by_fold)}
            diagnoses = {method: model.learned(own).diagnose(evidence) for method, own in methods.items()}
            if model.reference:
                diagnoses[REFERENCE] = model.diagnoser(DiagnoseOptions("noisy-or")).diagnose(evidence)
            lives, fold = held.lives() if held.tracked else None, np.full(len(held), number)
            for method, diagnosis in diagnoses.items():
                answers = _answers(diagnosis, case.classes, has_nominal)
                tallies[case, method].append(Tally.of(held.labels, answers, holds, fold, folds, held.engine, lives))
    return {name: reduce(add, found) for name, found in tallies.items()}


def _learned_methods(by_fold: OutOfFold[FleetModel]) -> set[str]:
    return {method for model in by_fold.models for method in model.learned_methods}


def _answers(diagnosis: Diagnosis, classes: tuple[str, ...], has_nominal: bool) -> Answers:
    """In terms of these classes. A reference model's mode that is none of them is a wrong fault."""
    unknown, verdict, first = len(classes), diagnosis.verdict, int(has_nominal)
    probabilities = np.nan_to_num(diagnosis.probabilities)
    place = {key(name): at for at, name in enumerate(classes)}
    coded = np.array(
        [*range(first), *(place.get(key(name), unknown + 1) for name in diagnosis.classes[first:]), unknown]
    )
    faults, present = fault_probabilities(diagnosis.classes[first:], probabilities[:, first:])
    known = [key(fault) for fault in membership(classes[first:])[0]]
    column = np.array([known.index(key(fault)) if key(fault) in known else len(known) for fault in faults])
    named = ((present > 0.5) & ~diagnosis.unknown[:, None]) @ np.eye(len(known) + 1, dtype=bool)[column]
    holds = faults_of(classes, has_nominal)
    # Two faults that are both named are the class that has the two, even where only one can lead.
    answer = coded[verdict]
    for label in np.flatnonzero(holds.sum(axis=1) > 1):
        answer[(named == np.append(holds[label], False)).all(axis=1)] = label
    return Answers(answer, probabilities[np.arange(len(verdict)), verdict.clip(max=probabilities.shape[1] - 1)], named)


def _merged(first: dict[Any, Tally], second: dict[Any, Tally]) -> dict[Any, Tally]:
    return first | {name: first[name] + tally if name in first else tally for name, tally in second.items()}
