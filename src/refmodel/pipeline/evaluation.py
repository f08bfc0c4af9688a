"""Cross-validated accuracy, laid out like the paper's Tables 2 and 3."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from refmodel import parallel
from refmodel.data.fleet import Fleet
from refmodel.data.folds import assign_folds
from refmodel.data.parts import Parts
from refmodel.errors import note
from refmodel.models.diagnosis import Diagnosis
from refmodel.names import choose, find, hash_of, key
from refmodel.pipeline import learning
from refmodel.pipeline.model import FleetModel
from refmodel.pipeline.settings import Settings
from refmodel.pipeline.tallies import Tally, detection_delays
from refmodel.progress import track
from refmodel.reasoner.alerts import Alerts
from refmodel.reasoner.reference.model import ReferenceModel
from refmodel.reasoner.tan.held_out import held_out_log_joint
from refmodel.reasoner.tan.inference import normalised

BUDGETS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
REFERENCE = "reference"


@dataclass(frozen=True)
class Evaluation:
    results: list[dict[str, Any]]
    alerts: list[dict[str, Any]]  # Detection and delay against the budget of false alerts.
    folds: int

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
    """Whole engines per fold, with everything fitted inside it. `paper` takes raw columns and folds by row."""
    settings, parts = settings or Settings(), Parts.of(fleet)
    sample = learning.labelled(parts.sample, settings)
    cases = _cases(sample, fault)
    fold = assign_folds(sample.labels, folds, None if paper else sample.engine, settings.seed)
    folds = int(fold.max()) + 1
    for label, name in enumerate(sample.classes):
        count = len(np.unique(sample.engine[sample.labels == label])) if not paper else np.sum(sample.labels == label)
        if count < folds:
            counted = "engines" if sample.tracked and not paper else "rows"
            note(f"Class {name!r} has {count} {counted}, fewer than the {folds} folds.")
    tallies: dict[tuple[_Case, str], Tally] = {}
    curve: list[dict[str, Any]] = []
    if paper:
        for case in track(cases, "Cross-validating"):
            tallies |= _as_they_stand(case, sample, folds, settings)
    else:
        fold_of = dict(zip(sample.units, fold[sample.engines.starts].tolist(), strict=True))
        jobs = [(case, number) for case in cases for number in range(folds)]
        fit = partial(_fit, sample, fold, settings, reference)
        fitted = parts.spread(fit, jobs) if parts.spread else parallel.lazily(fit, jobs)
        models = dict(zip(jobs, track(fitted, "Cross-validating", len(jobs)), strict=True))
        everything = parts if parts.sampled and not sample.model_labelled else Parts.of(sample)
        tallies = reduce(_merged, everything.map(partial(_tally, models, fold_of, folds), "Scoring"))
        if sample.roles.nominal is not None and sample.tracked:
            curve = _alert_curve(cases[-1], sample, fold_of, [models[cases[-1], number] for number in range(folds)])
    results = [
        {"features": case.features, "fault": case.fault, "method": method}
        | tallies[case, method].summary(case.classes, sample.roles.nominal is not None)
        for case in cases
        for method in ("nb", "tan", REFERENCE)
        if (case, method) in tallies
    ]
    return Evaluation(results, curve, folds)


def _cases(fleet: Fleet, fault: str) -> list[_Case]:
    alone = list(fleet.classes[1:]) if fleet.roles.nominal is not None else []
    chosen = [*alone, "all"] if key(fault) == "all" else [choose(fault, fleet.faults, "fault")]
    return [
        _Case(features, name, fleet.classes if name == "all" else (fleet.classes[0], name))
        for features in (("indicators", "all") if fleet.roles.indicators else ("all",))
        for name in chosen
    ]


def _as_they_stand(case: _Case, fleet: Fleet, folds: int, settings: Settings) -> dict[tuple[_Case, str], Tally]:
    fleet = case.view(fleet)
    fleet = fleet.take(fleet.labels >= 0)
    columns = {n: c for n, c in fleet.columns().items() if case.features == "all" or n in fleet.roles.indicators}
    fold, tallies = assign_folds(fleet.labels, folds, None, settings.seed), {}
    for method in ("nb", "tan"):
        options = replace(_within(settings, list(columns), case.classes), tree=method == "tan")
        posterior = normalised(held_out_log_joint(columns, fleet.labels.astype(np.uint8), case.classes, options, fold))
        shape = folds, len(case.classes)
        tallies[case, method] = Tally.of(
            fleet.labels, posterior.argmax(axis=1), posterior.max(axis=1), fold, shape, None
        )
    return tallies


def _within(settings: Settings, features: list[str], classes: tuple[str, ...]) -> Settings:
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


def _fit(
    fleet: Fleet,
    fold: np.ndarray,
    settings: Settings,
    reference: ReferenceModel | None,
    job: tuple[_Case, int],
) -> FleetModel:
    case, number = job
    training = case.view(fleet.take(fold != number))
    if (case.features, case.fault) != ("all", "all"):
        settings = _within(settings, list(training.roles.features), case.classes)
    model = learning.with_diagnosers(training, settings, reference if case.features == "all" else None)
    return model.with_priors(settings.priors)


def _diagnoses(model: FleetModel, fleet: Fleet) -> dict[str, Diagnosis]:
    assert model.observer is not None
    seen = model.observer.observe(fleet)
    found = {method: model.diagnoser(method).conclude(seen) for method in model.networks}
    return found | ({REFERENCE: model.reference.diagnose(fleet, "nb")} if model.reference else {})


def _tally(
    models: Mapping[tuple[_Case, int], FleetModel], fold_of: Mapping[str, int], folds: int, part: Fleet
) -> dict[tuple[_Case, str], Tally]:
    fold = np.array([fold_of.get(unit, hash_of(unit) % folds) for unit in part.units])[part.engine]
    tallies = defaultdict(list)
    for (case, number), model in models.items():
        held = case.view(part.take(fold == number)) if np.any(fold == number) else None
        for method, diagnosis in _diagnoses(model, held).items() if held else ():
            assert held is not None
            verdict = diagnosis.verdict
            if method == REFERENCE:  # A mode outside this case is a wrong fault, not an unknown one.
                spare = [find(name, case.classes[1:]) for name in diagnosis.classes[1:]]
                own = np.array([0, *(case.classes.index(name) if name else -1 for name in spare), len(case.classes)])[
                    verdict
                ]
                verdict = np.where(own >= 0, own, np.where(held.labels == 0, 1, len(case.classes)))
            stated = np.nan_to_num(diagnosis.probabilities).max(axis=1)
            spans = held.spans() if held.tracked else None
            tally = Tally.of(
                held.labels, verdict, stated, np.full(len(held), number), (folds, len(case.classes)), spans
            )
            tallies[case, method].append(tally)
    return {name: reduce(add, found) for name, found in tallies.items()}


def _merged(first: dict[Any, Tally], second: dict[Any, Tally]) -> dict[Any, Tally]:
    return first | {name: first[name] + tally if name in first else tally for name, tally in second.items()}


def _alert_curve(
    case: _Case, fleet: Fleet, fold_of: Mapping[str, int], models: list[FleetModel]
) -> list[dict[str, Any]]:
    """Each fold's threshold comes from the healthy flights of the other folds."""
    fleet = case.view(fleet)
    fold = np.array([fold_of[unit] for unit in fleet.units])[fleet.engine]
    faulty = np.zeros(len(fleet), bool)
    (alarm, misfit) = np.zeros((2, len(fleet)))
    healthy = fleet.labels == 0
    for number in np.unique(fold):
        found = models[number].judge(fleet.take(fold == number), "tan")
        faulty[fold == number] = (found.verdict > 0) & ~found.unknown
        alarm[fold == number], misfit[fold == number] = found.alarm, found.misfit
    limits = {n: Alerts.fit(alarm[healthy & (fold != n)], misfit[healthy & (fold != n)]) for n in np.unique(fold)}
    curve = []
    for budget in (budget for budget in BUDGETS if budget * min(a.flights for a in limits.values()) >= 1000):
        raised = np.zeros(len(fleet), bool)
        for number, alerts in limits.items():
            raised |= alerts.raised(faulty, alarm, misfit, budget) & (fold == number)
        delays = detection_delays(fleet.labels, raised, fleet.spans())
        found_after = delays[~np.isnan(delays)]
        curve.append(
            {
                "budget": budget,
                "false_alerts": float(1000 * raised[healthy].mean()),
                "detected": 100 * len(found_after) / max(len(delays), 1),
                "flights_alerted": float(100 * raised[fleet.labels > 0].mean()),
                "delay": float(np.median(found_after)) if len(found_after) else None,
            }
        )
    return curve
